"""Every failure as `{"detail": "the cause"}`."""

import logging

from django.conf import settings
from django.core.exceptions import PermissionDenied, SuspiciousOperation, TooManyFilesSent
from django.http import Http404, HttpRequest, JsonResponse
from django.http.multipartparser import MultiPartParserError
from django.utils.translation import gettext as _
from ninja.errors import AuthenticationError, HttpError, ValidationError
from pydantic import BaseModel

from topictree_site.jobs.troubles import passing_trouble
from topictree_site.library.errors import Refused
from topictree_site.throttling.limits import TooOften

logger = logging.getLogger(__name__)

HANDLED = (Exception, Http404, HttpError, ValidationError)  # ninja has answers of its own to replace
_MOST_CAUSES = 10
_TROUBLE_SECONDS = 30


class Problem(BaseModel):
    detail: str


def problem(status: int, detail: str) -> JsonResponse:
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else {}
    return JsonResponse({"detail": detail}, status=status, headers=headers)


def answer(request: HttpRequest, error: Exception) -> JsonResponse:
    response = problem(*_explain(error))
    if isinstance(error, TooOften):
        response["Retry-After"] = error.seconds
    elif response.status_code == 503:
        response["Retry-After"] = _TROUBLE_SECONDS
    return response


def _explain(error: Exception) -> tuple[int, str]:
    match error:
        case AuthenticationError():
            return 401, _("Send a token, in the header “Authorization: Bearer TOKEN”.")
        case HttpError() if error.__cause__:
            return 400, _("The body is not valid JSON: %(cause)s") % {"cause": error.__cause__}
        case HttpError():
            return error.status_code, str(error)
        case ValidationError():
            causes = (f"{_field(each['loc'])}: {each['msg']}" for each in error.errors[:_MOST_CAUSES])
            return 422, "; ".join(causes)
        case Http404():
            return 404, _("It does not exist, or you may not see it.")
        case PermissionDenied():
            return 403, _("Your role does not allow this.")
        case Refused():
            return 409, str(error)
        case TooOften():
            return 429, str(error)
        case TooManyFilesSent():
            most = settings.DATA_UPLOAD_MAX_NUMBER_FILES
            return 413, _("Send at most %(count)d files at once, or a ZIP file.") % {"count": most}
        case SuspiciousOperation() | MultiPartParserError():
            return 400, _("The request cannot be read: %(cause)s") % {"cause": error}
    if trouble := passing_trouble(error):
        logger.warning("An API request failed: %s", error)
        return 503, trouble
    logger.error("An API request failed", exc_info=error)
    return 500, _("Something went wrong on the server. The cause is in its log.")


def _field(location: tuple[str | int, ...]) -> str:
    """Without the name of the function's argument that takes the whole body."""
    source, *names = location
    return ".".join(map(str, names[1:] if source == "body" else names)) or str(source)
