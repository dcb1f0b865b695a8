"""Signing in through OpenID Connect. It is loaded only where that is set up.

django-allauth speaks the protocol. Who somebody is here is decided by `workflows.identities`, so allauth's own
tables stay empty and its pages are not used.
"""

import logging
from typing import Any
from urllib.parse import urlsplit

from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter, get_adapter
from allauth.socialaccount.models import SocialApp, SocialLogin
from allauth.socialaccount.providers.base import AuthProcess
from allauth.socialaccount.providers.openid_connect import views
from django.conf import settings
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from requests import RequestException

from topictree_site.library.errors import Refused
from topictree_site.workflows.identities import SESSION_LASTS, person_for, read_claims

logger = logging.getLogger(__name__)

PROVIDER = "oidc"
_BAD_ANSWER = (RequestException, KeyError, TypeError, ValueError)


@login_not_required
@never_cache
def start(request: HttpRequest) -> HttpResponse:
    """A link leads here, not a form: the policy's form-action would stop a form's redirect to the provider."""
    issuer = urlsplit(settings.OIDC_ISSUER)
    if issuer.scheme != "https" and issuer.hostname not in ("localhost", "127.0.0.1", "::1"):
        return _failure(request, "TOPICTREE_OIDC_ISSUER must begin with https://")
    then = request.GET.get("next", "")
    then = then if url_has_allowed_host_and_scheme(then, allowed_hosts=None) else settings.LOGIN_REDIRECT_URL
    try:
        provider = get_adapter().get_provider(request, PROVIDER)
        return provider.redirect(request, AuthProcess.LOGIN, next_url=then, scope=settings.OIDC_SCOPES.split())
    except _BAD_ANSWER as error:
        return _failure(request, error)


@login_not_required
@never_cache
def finish(request: HttpRequest, provider_id: str) -> HttpResponse:
    try:
        return views.callback(request, provider_id)
    except _BAD_ANSWER as error:
        return _failure(request, error)


class Adapter(DefaultSocialAccountAdapter):
    def list_apps(self, request: HttpRequest, provider: Any = None, client_id: Any = None) -> list[SocialApp]:
        app = SocialApp(
            provider="openid_connect",
            provider_id=PROVIDER,
            client_id=settings.OIDC_CLIENT_ID,
            secret=settings.OIDC_CLIENT_SECRET,
            settings={"server_url": settings.OIDC_ISSUER.rstrip("/"), "oauth_pkce_enabled": True},
        )
        return [app]

    def pre_social_login(self, request: HttpRequest, sociallogin: SocialLogin) -> None:
        said = sociallogin.account.extra_data
        try:
            person = person_for(read_claims(said.get("id_token", {}), said.get("userinfo", {})))
        except Refused as refusal:
            raise ImmediateHttpResponse(_refusal(request, str(refusal), 403)) from refusal
        login(request, person, "django.contrib.auth.backends.ModelBackend")
        request.session.set_expiry(SESSION_LASTS)
        raise ImmediateHttpResponse(HttpResponseRedirect(sociallogin.state.get("next") or settings.LOGIN_REDIRECT_URL))

    def on_authentication_error(
        self, request: HttpRequest, provider: Any, error: Any = None, exception: Any = None, extra_context: Any = None
    ) -> None:
        if request.GET.get("error") == "access_denied":
            response = _refusal(request, _("The sign-in was cancelled, or the provider did not allow it."), 403)
        elif "state" not in (extra_context or {}):
            response = _refusal(request, _("The sign-in took too long, or was begun in another browser."), 400)
        else:
            response = _failure(request, (exception and exception.__cause__) or exception or request.GET.get("error"))
        raise ImmediateHttpResponse(response)


def _failure(request: HttpRequest, cause: object) -> HttpResponse:
    logger.error("Sign-in through %s failed: %.500r", settings.OIDC_ISSUER, cause)
    return _refusal(request, _("The provider cannot be used right now. The cause is in the server's log."), 502)


def _refusal(request: HttpRequest, reason: str, status: int) -> HttpResponse:
    return render(request, "accounts/not_signed_in.html", {"reason": reason}, status=status)
