from django.contrib.auth.views import LogoutView
from django.urls import path

from topictree_site.browse.accounts import views

urlpatterns = [
    path("sign-in/", views.SignIn.as_view(), name="login"),
    path("sign-out/", LogoutView.as_view(), name="logout"),
    path("password/", views.ChangePassword.as_view(), name="password_change"),
    path("welcome/<uidb64>/<token>/", views.ChoosePassword.as_view(), name="choose_password"),
]
