from datetime import timedelta
from typing import Self

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from topictree_site.jobs.models import Job
from topictree_site.library.models import Collection, User

KEPT_FOR = timedelta(days=7)
BRAVE_ADDRESS = "https://api.search.brave.com/res/v1/web/search"


class Kind(models.TextChoices):
    MEDIAWIKI = "mediawiki", "MediaWiki"
    SEARXNG = "searxng", "SearXNG"
    BRAVE = "brave", "Brave Search"


class Service(models.Model):
    """A search service. Nothing is sent to it unless it is turned on."""

    kind = models.CharField(max_length=20, choices=Kind)
    name = models.CharField(_("name"), max_length=60, unique=True)
    address = models.CharField(_("address"), max_length=500)
    key = models.CharField(_("API key"), max_length=200, blank=True)
    contact = models.CharField(_("contact address"), max_length=200, blank=True)
    is_on = models.BooleanField(_("turned on"), default=False)
    fetches_pages = models.BooleanField(_("read the pages that it finds"), default=True)
    resting_until = models.DateTimeField(null=True)  # as long as the service asked to be left alone

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    @property
    def has_server_key(self) -> bool:
        """The server's own key goes to Brave alone, or whoever may change the address could have it sent to them."""
        return self.kind == Kind.BRAVE and self.address == BRAVE_ADDRESS and bool(settings.BRAVE_KEY)

    @property
    def secret(self) -> str:
        return settings.BRAVE_KEY if self.has_server_key else self.key

    @property
    def is_resting(self) -> bool:
        return self.resting_until is not None and self.resting_until > timezone.now()


class SearchQuerySet(models.QuerySet["Search"]):
    def visible_to(self, user: User) -> Self:
        """What somebody searched for is theirs alone."""
        return self.filter(user=user)


class Search(models.Model):
    """One answer of a service, and its latest tree."""

    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    service = models.ForeignKey(Service, models.SET_NULL, null=True, related_name="+")
    query = models.TextField()
    wanted = models.PositiveSmallIntegerField()
    created_at = models.DateTimeField(auto_now_add=True, db_index=True)
    warnings = models.JSONField(default=list)
    outline = models.JSONField(default=list)  # see `outline.Heading`
    revision = models.PositiveSmallIntegerField(default=0)  # counts the trees after the first
    fetching = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    saving = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    saved_as = models.ForeignKey(Collection, models.SET_NULL, null=True, related_name="+")

    objects = SearchQuerySet.as_manager()

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.query

    def get_absolute_url(self) -> str:
        return reverse("web_results", args=[self.pk])


class Outcome(models.TextChoices):
    """What came of fetching a result's page."""

    UNTRIED = "", _("The page has not been read.")
    READ = "read", _("The page was read.")
    PRIVATE = "private", _("Its address leads to a private network.")
    ROBOTS = "robots", _("The site's robots.txt does not allow reading it.")
    SLOW = "slow", _("The page took too long.")
    LARGE = "large", _("The page is too large.")
    REDIRECTS = "redirects", _("The page redirects too often.")
    NOT_WEB = "not_web", _("Its address is not that of a web page.")
    NO_TEXT = "no_text", _("The page has no text that can be read.")
    REFUSED = "refused", _("The site answered with an error.")
    INSECURE = "insecure", _("No secure connection to the site could be made.")
    UNREACHABLE = "unreachable", _("The site cannot be reached.")


class Hit(models.Model):
    """One result. All of its text is remote, and must only ever be shown as text."""

    search = models.ForeignKey(Search, models.CASCADE, related_name="hits", db_index=False)
    rank = models.PositiveSmallIntegerField()  # from 1
    url = models.TextField(blank=True)
    title = models.TextField()
    snippet = models.TextField(blank=True)
    outcome = models.CharField(max_length=20, choices=Outcome, blank=True)
    description = models.TextField(blank=True)
    keywords = models.JSONField(default=list)
    text = models.TextField(blank=True)

    class Meta:
        ordering = ["rank"]
        constraints = [models.UniqueConstraint(fields=["search", "rank"], name="hit_rank")]

    def __str__(self) -> str:
        return self.title
