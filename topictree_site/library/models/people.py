from typing import TypeAlias

from django.contrib.auth.models import AbstractUser, AnonymousUser
from django.db import models
from django.utils.translation import gettext_lazy as _


class Role(models.TextChoices):
    READER = "reader", _("Reader")
    EDITOR = "editor", _("Editor")
    ADMIN = "admin", _("Admin")


class User(AbstractUser):
    """Groups decide what someone may read; the role, what they may do with it."""

    may_edit = models.BooleanField(default=False)

    def __str__(self) -> str:
        return self.get_full_name() or self.username

    @property
    def is_admin(self) -> bool:
        return self.is_superuser

    @property
    def is_editor(self) -> bool:
        return self.may_edit or self.is_admin

    @property
    def role(self) -> Role:
        return Role.ADMIN if self.is_admin else Role.EDITOR if self.may_edit else Role.READER

    @role.setter
    def role(self, role: str) -> None:
        self.is_superuser = role == Role.ADMIN
        self.may_edit = role == Role.EDITOR


Viewer: TypeAlias = User | AnonymousUser


class Change(models.Model):
    """One line of the log of who changed what. It outlives the things that it names."""

    at = models.DateTimeField(auto_now_add=True)
    username = models.CharField(max_length=150, blank=True)  # blank: a command or a schedule
    action = models.CharField(max_length=200)
    subject = models.TextField(blank=True)
    detail = models.TextField(blank=True)
    collection_id = models.BigIntegerField(null=True)
    # Which document, dossier or folder the words name, such as "folder:12", so that they can be erased with it.
    subject_key = models.CharField(max_length=30, blank=True, db_index=True)
    detail_key = models.CharField(max_length=30, blank=True, db_index=True)
