from django.conf import settings
from django.contrib.auth.views import LogoutView
from django.urls import path, re_path

from topictree_site.browse.accounts import views

urlpatterns = [
    path("sign-in/", views.SignIn.as_view(), name="login"),
    path("sign-out/", LogoutView.as_view(), name="logout"),
    path("password/", views.ChangePassword.as_view(), name="password_change"),
    path("welcome/<uidb64>/<token>/", views.ChoosePassword.as_view(), name="choose_password"),
]

if settings.OIDC_ISSUER:
    from topictree_site.browse.accounts import provider

    urlpatterns += [
        path("sign-in/oidc/", provider.start, name="provider_sign_in"),
        re_path(r"^sign-in/(?P<provider_id>oidc)/callback/$", provider.finish, name="openid_connect_callback"),
    ]
