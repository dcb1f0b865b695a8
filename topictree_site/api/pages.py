"""The pages for people: the reference, and their tokens."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from topictree_site.api.models import Token
from topictree_site.api.tokens import make_token, revoke_token
from topictree_site.browse.administration.forms import page_of, posted, showing_refusal
from topictree_site.library.guards import Request


class TokenForm(forms.Form):
    name = forms.CharField(label=_("Name"), max_length=100, help_text=_("What will use it, such as “Scanner”."))
    days = forms.TypedChoiceField(
        label=_("Expires"),
        coerce=int,
        initial=365,
        choices=[(30, _("In 30 days")), (365, _("In a year")), (0, _("Never"))],
    )
    may_write = forms.BooleanField(
        label=_("It may also change things"), help_text=_("As far as your role allows."), required=False
    )


def reference(request: Request) -> HttpResponse:
    return render(request, "api/reference.html")


@never_cache
def tokens(request: Request) -> HttpResponse:
    form, secret = TokenForm(posted(request)), ""
    if form.is_valid():
        with showing_refusal(form, "name"):
            # No redirect follows: the secret would have to wait in a cookie or the session.
            secret = make_token(request.user, **form.cleaned_data)
            form = TokenForm()
    listed = Token.objects.visible_to(request.user).select_related("user")
    return render(request, "api/tokens.html", {"form": form, "secret": secret, "page": page_of(request, listed)})


@require_POST
def revoke(request: Request, pk: int) -> HttpResponse:
    token = get_object_or_404(Token.objects.visible_to(request.user), pk=pk)
    revoke_token(request.user, token)
    messages.success(request, gettext("“%(name)s” no longer works.") % {"name": token})
    return redirect("tokens")
