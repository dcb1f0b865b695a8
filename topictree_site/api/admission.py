"""What a request must pass before its body is read: the token, the role, its size and the rate limit."""

from django.http import HttpRequest
from django.utils.translation import gettext as _
from ninja.errors import HttpError
from ninja.security import HttpBearer

from topictree_site.api.models import Token
from topictree_site.api.tokens import find_token, note_use
from topictree_site.library.guards import Request
from topictree_site.library.models import Role
from topictree_site.readers.limits import MB
from topictree_site.throttling.limits import Limit, spend
from topictree_site.workflows.identities import is_vouched_for

LARGEST_BODY = MB


class ApiRequest(Request):
    auth: Token


class Bearer(HttpBearer):
    """Sessions count for nothing here, so another site cannot make a browser use the API."""

    def __init__(self, role: Role = Role.READER, limit: Limit | None = None, largest: int = LARGEST_BODY) -> None:
        super().__init__()
        self.role, self.limit, self.largest = role, limit, largest

    def authenticate(self, request: HttpRequest, token: str) -> Token:
        found = _valid_token(token)
        self._check_rights(request, found)
        length = request.headers.get("Content-Length", "")
        if length.isdecimal() and int(length) > self.largest:
            raise HttpError(413, _("This request can have at most %(size)d MB.") % {"size": self.largest // MB})
        if self.limit:
            spend(found.user, self.limit)
        note_use(found)
        request.user = found.user
        return found

    def _check_rights(self, request: HttpRequest, token: Token) -> None:
        if self.role == Role.ADMIN and not token.user.is_admin:
            raise HttpError(403, _("Only an admin may do this."))
        if self.role == Role.EDITOR and not token.user.is_editor:
            raise HttpError(403, _("Only an editor may do this."))
        if request.method != "GET" and not token.may_write:
            raise HttpError(403, _("This token may only read. Make one that may also change things."))


def _valid_token(secret: str) -> Token:
    token = find_token(secret)
    if not token:
        raise HttpError(401, _("This token is not known. It may have been revoked."))
    if token.has_expired:
        raise HttpError(401, _("This token has expired. Make a new one."))
    if not token.user.is_active:
        raise HttpError(401, _("The owner of this token is blocked."))
    if not is_vouched_for(token.user):
        raise HttpError(401, _("The owner of this token must sign in to the site again before it can be used."))
    return token
