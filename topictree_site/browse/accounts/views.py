from django.contrib.auth import views
from django.contrib.auth.forms import SetPasswordForm
from django.contrib.messages.views import SuccessMessageMixin
from django.http import HttpResponse
from django.urls import reverse_lazy
from django.utils.translation import gettext_lazy as _
from django.utils.translation import gettext_noop

from topictree_site.library import log
from topictree_site.library.models import User


class SignIn(views.LoginView):
    template_name = "accounts/sign_in.html"


class ChoosePassword(views.PasswordResetConfirmView):
    """Where an invitation leads. Its holder is signed in afterwards."""

    template_name = "accounts/choose_password.html"
    post_reset_login = True
    post_reset_login_backend = "django.contrib.auth.backends.ModelBackend"
    success_url = reverse_lazy("home")

    def get_user(self, uidb64: str) -> User | None:
        person = super().get_user(uidb64)
        return person if isinstance(person, User) and person.is_active else None

    def form_valid(self, form: SetPasswordForm) -> HttpResponse:
        log.record(form.user, gettext_noop("Chose a password"), form.user.get_username())
        return super().form_valid(form)


class ChangePassword(SuccessMessageMixin, views.PasswordChangeView):
    template_name = "accounts/change_password.html"
    success_url = reverse_lazy("home")
    success_message = _("Your password was changed.")

    def form_valid(self, form: SetPasswordForm) -> HttpResponse:
        log.record(form.user, gettext_noop("Chose a password"), form.user.get_username())
        return super().form_valid(form)
