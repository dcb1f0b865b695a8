"""Django settings. docs/reference.md explains every environment variable that is read here."""

import os
from datetime import timedelta
from ipaddress import ip_address
from pathlib import Path
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

import django_stubs_ext
import environ
from django.core.exceptions import ImproperlyConfigured

from topictree_site.data_folder import open_data_folder, stored_secret_key
from topictree_site.deployment import (
    POSTGRESQL,
    database_at,
    read_number,
    read_setting,
    redis_queue_at,
    require_extra,
    storage_at,
)

django_stubs_ext.monkeypatch()
env = environ.Env()  # it takes a leading $ for a reference, so secrets are read from os.environ

YEAR_SECONDS = 365 * 24 * 3600

PACKAGE_DIR = Path(__file__).resolve().parent
BASE_DIR = PACKAGE_DIR.parent
# A wheel carries templates and static files inside the package; a checkout, beside it.
ASSETS_DIR = PACKAGE_DIR if (PACKAGE_DIR / "templates").is_dir() else BASE_DIR
DATA_DIR = open_data_folder(BASE_DIR)

DEBUG = env.bool("TOPICTREE_DEBUG", default=False)
SITE_URL = env.str("TOPICTREE_URL", default="").rstrip("/")
PROXY = read_setting("TOPICTREE_PROXY", lambda text: str(ip_address(text)), "", "an IP address, such as 127.0.0.1")
REDIS_URL = env.str("REDIS_URL", default="")
FILES = env.str("TOPICTREE_FILES", default="")
LARGEST_UPLOAD = read_number("TOPICTREE_UPLOAD_MB", 1024, least=1) * 2**20
WORKERS = read_number("TOPICTREE_WORKERS", 2, least=0)
WEB_PROCESSES = read_number("TOPICTREE_WEB_PROCESSES", 1, least=1)
RATE_FACTOR = read_setting("TOPICTREE_RATE_FACTOR", float, 1.0, "a number")
TOPICTREE_MODEL = env.str("TOPICTREE_MODEL", default="")
BRAVE_KEY = os.environ.get("TOPICTREE_BRAVE_KEY", "").strip()

ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]"]
if SITE_URL:
    if urlsplit(SITE_URL).scheme not in ("http", "https") or urlsplit(SITE_URL).path:
        raise ImproperlyConfigured(f"TOPICTREE_URL must look like https://docs.example.com, not {SITE_URL}.")
    ALLOWED_HOSTS.append(urlsplit(SITE_URL).hostname)
    CSRF_TRUSTED_ORIGINS = [SITE_URL]
if SITE_URL.startswith("https:"):
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = LANGUAGE_COOKIE_SECURE = SECURE_SSL_REDIRECT = True
    SECURE_SSL_HOST = urlsplit(SITE_URL).netloc
    SECURE_HSTS_SECONDS = YEAR_SECONDS
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = env.bool("TOPICTREE_HSTS_SUBDOMAINS", default=False)

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "axes",
    "django_htmx",
    "django_tasks",
    "django_tasks_db",
    "lucide",
    "ninja",
    "template_partials",
    "topictree_site.jobs",
    "topictree_site.library",
    "topictree_site.trees",
    "topictree_site.workflows",
    "topictree_site.workflows.importing",
    "topictree_site.browse",
    "topictree_site.studies",
    "topictree_site.websearch",
    "topictree_site.throttling",
    "topictree_site.api",
]

MIDDLEWARE = [
    "topictree_site.workflows.health.health_middleware",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
    "topictree_site.browse.accounts.privacy.private_pages",
    "topictree_site.throttling.pages.LimitsMiddleware",
]

OIDC_ISSUER = env.str("TOPICTREE_OIDC_ISSUER", default="")
OIDC_NAME = env.str("TOPICTREE_OIDC_NAME", default="")
OIDC_CLIENT_ID = env.str("TOPICTREE_OIDC_CLIENT_ID", default="")
OIDC_CLIENT_SECRET = os.environ.get("TOPICTREE_OIDC_CLIENT_SECRET", "")
OIDC_SCOPES = env.str("TOPICTREE_OIDC_SCOPES", default="openid profile email")
OIDC_GROUPS_CLAIM = env.str("TOPICTREE_OIDC_GROUPS_CLAIM", default="groups")
OIDC_GROUPS = env.str("TOPICTREE_OIDC_GROUPS", default="")
OIDC_EDITORS = env.str("TOPICTREE_OIDC_EDITORS", default="")
OIDC_ADMINS = env.str("TOPICTREE_OIDC_ADMINS", default="")
if OIDC_ISSUER:
    require_extra("oidc", "allauth", "TOPICTREE_OIDC_ISSUER")
    if not OIDC_CLIENT_ID:
        raise ImproperlyConfigured("TOPICTREE_OIDC_ISSUER needs TOPICTREE_OIDC_CLIENT_ID too.")
    INSTALLED_APPS += [
        "allauth",
        "allauth.account",
        "allauth.socialaccount",
        "allauth.socialaccount.providers.openid_connect",
    ]
    MIDDLEWARE.append("allauth.account.middleware.AccountMiddleware")
    SOCIALACCOUNT_ADAPTER = "topictree_site.browse.accounts.provider.Adapter"

ROOT_URLCONF = "topictree_site.urls"
WSGI_APPLICATION = "topictree_site.wsgi.application"

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
            "builtins": ["lucide.templatetags.lucide"],
        },
    }
]

DATABASES = {"default": database_at(env.str("DATABASE_URL", default=""), DATA_DIR / "topictree.sqlite3")}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

SECRET_KEY = os.environ.get("TOPICTREE_SECRET_KEY", "")
if not SECRET_KEY and FILES and DATABASES["default"]["ENGINE"] == POSTGRESQL:
    raise ImproperlyConfigured(
        "Machines that share a database and TOPICTREE_FILES must share a key too. "
        "Set TOPICTREE_SECRET_KEY to the same 50 or more random characters on each."
    )
SECRET_KEY = SECRET_KEY or stored_secret_key(DATA_DIR)

TASKS = {"default": {"BACKEND": "django_tasks_rq.RQBackend" if REDIS_URL else "django_tasks_db.DatabaseBackend"}}
if REDIS_URL:
    RQ_QUEUES = {"default": redis_queue_at(REDIS_URL)}
    INSTALLED_APPS.append("django_rq")
    MIGRATION_MODULES = {"django_rq": None}  # it has no tables, and the schema must not depend on the queue

STORAGES = {
    "default": storage_at(FILES),
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
MEDIA_ROOT = Path(FILES) if Path(FILES).is_absolute() else DATA_DIR / "files"
DATA_UPLOAD_MAX_NUMBER_FILES = 1000
DATA_UPLOAD_MAX_NUMBER_FIELDS = 2000
STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS_DIR / "static"]
WHITENOISE_USE_FINDERS = True

AUTH_USER_MODEL = "library.User"
AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
LOGIN_URL = "login"
LOGIN_REDIRECT_URL = "/"
LOGOUT_REDIRECT_URL = "login"

AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=10)
# An office shares one address, so an address alone must not lock everybody out.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_RESET_ON_SUCCESS = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_LOCKOUT_TEMPLATE = "accounts/locked_out.html"

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        "img-src": ["'self'", "data:"],
        "object-src": ["'none'"],
        "base-uri": ["'none'"],
        "form-action": ["'self'"],
        "frame-ancestors": ["'none'"],
    }
}

LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("de", "Deutsch"), ("fr", "Français")]
LOCALE_PATHS = [PACKAGE_DIR / "locale"]
LANGUAGE_COOKIE_AGE = YEAR_SECONDS
LANGUAGE_COOKIE_HTTPONLY = True
LANGUAGE_COOKIE_SAMESITE = "Lax"
TIME_ZONE = read_setting("TOPICTREE_TIME_ZONE", lambda text: ZoneInfo(text).key, "UTC", "a name like Europe/Zurich")

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "{asctime} {levelname} {name}: {message}", "style": "{"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "WARNING"},
        "django.request": {"level": "ERROR"},
        "waitress.queue": {"level": "ERROR"},
    },
}
