from typing import Any

from axes.models import AccessAttempt
from django.conf import settings
from django.contrib.auth import views
from django.contrib.auth.forms import SetPasswordForm
from django.contrib.messages.views import SuccessMessageMixin
from django.db.models import Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse_lazy
from django.utils import timezone
from django.utils.decorators import method_decorator
from django.utils.translation import gettext_lazy as _
from django.utils.translation import gettext_noop

from topictree_site.library import log
from topictree_site.library.models import User
from topictree_site.throttling.limits import PASSWORD_CHANGES
from topictree_site.throttling.pages import throttled
from topictree_site.workflows.people import uses_provider

# django-axes counts the wrong passwords for one name. This is for all names together: far more than an office types.
FAILURES_AN_ADDRESS = 100


class SignIn(views.LoginView):
    template_name = "accounts/sign_in.html"

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        return super().get_context_data(
            has_provider=bool(settings.OIDC_ISSUER), provider_name=settings.OIDC_NAME, **context
        )

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        since = timezone.now() - settings.AXES_COOLOFF_TIME
        recent = AccessAttempt.objects.filter(
            ip_address=request.META.get("REMOTE_ADDR") or None, attempt_time__gt=since
        )
        if recent.aggregate(all=Sum("failures_since_start", default=0))["all"] >= FAILURES_AN_ADDRESS:
            return render(request, settings.AXES_LOCKOUT_TEMPLATE, status=429)
        return super().post(request, *args, **kwargs)


class ChoosePassword(views.PasswordResetConfirmView):
    """Where an invitation leads. Its holder is signed in afterwards."""

    template_name = "accounts/choose_password.html"
    post_reset_login = True
    post_reset_login_backend = "django.contrib.auth.backends.ModelBackend"
    success_url = reverse_lazy("home")

    def get_user(self, uidb64: str) -> User | None:
        person = super().get_user(uidb64)
        return person if isinstance(person, User) and person.is_active and not uses_provider(person) else None

    def form_valid(self, form: SetPasswordForm) -> HttpResponse:
        log.record(form.user, gettext_noop("Chose a password"), form.user.get_username())
        return super().form_valid(form)


@method_decorator(throttled(PASSWORD_CHANGES), "post")
class ChangePassword(SuccessMessageMixin, views.PasswordChangeView):
    template_name = "accounts/change_password.html"
    success_url = reverse_lazy("home")
    success_message = _("Your password was changed.")

    def form_valid(self, form: SetPasswordForm) -> HttpResponse:
        log.record(form.user, gettext_noop("Chose a password"), form.user.get_username())
        return super().form_valid(form)
