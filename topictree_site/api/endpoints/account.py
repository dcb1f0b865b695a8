"""Who a token stands for."""

from datetime import datetime

from topictree_site.api.admission import ApiRequest
from topictree_site.api.routing import Endpoints
from topictree_site.api.values import Shown
from topictree_site.library.models import Role

router = Endpoints(tags=["Account"])


class Account(Shown):
    username: str
    role: Role
    token: str
    may_write: bool
    expires_at: datetime | None


@router.get("/me", response=Account)
def check_the_token(request: ApiRequest) -> Account:
    user, token = request.user, request.auth
    return Account(
        username=user.username, role=user.role, token=token.name, may_write=token.may_write, expires_at=token.expires_at
    )
