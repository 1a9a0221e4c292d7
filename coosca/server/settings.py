"""Django's settings, made from the command line. There is no settings file to get wrong."""

import ipaddress
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import dj_database_url
import django
from django.conf import settings

from coosca.errors import CooscaError
from coosca.server import limits
from coosca.tools import digest, shipped

SQLITE_FILE = "class.sqlite3"
UNPACKED_LABS = "unpacked-labs"
"""A subfolder that each server makes afresh, as the database has the labs."""
COPY = "copy"
"""The alias of a second SQLite database, which a backup or a restore works in."""


@dataclass(frozen=True)
class Site:
    folder: Path
    url: str
    """Where browsers reach the server, with no slash at the end."""
    database: str | None = None

    @property
    def is_https(self) -> bool:
        return self.url.startswith("https:")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def configure(site: Site, secret: str, *, copy: Path | None = None) -> None:
    databases = {"default": _database(site)} | ({COPY: _sqlite(copy)} if copy else {})
    # Browsers share cookies between the ports of a host, so two classes need two names.
    cookie = f"{'__Host-' * site.is_https}coosca-{digest('cookie', secret)[:8]}"
    host, wave = urlsplit(site.url).hostname or "", shipped("sim", "wave")
    settings.configure(
        SITE=site,
        SECRET_KEY=secret,
        ALLOWED_HOSTS=[f"[{host}]" if ":" in host else host, "localhost", "127.0.0.1", "[::1]"],
        DATABASES=databases,
        DEFAULT_AUTO_FIELD="django.db.models.BigAutoField",
        ROOT_URLCONF="coosca.server.urls",
        USE_I18N=False,
        TIME_ZONE="UTC",
        INSTALLED_APPS=[
            *(f"django.contrib.{name}" for name in ("auth", "contenttypes", "sessions")),
            *("django.contrib.messages", "django.contrib.staticfiles", "axes", "django_ace"),
            "coosca.server",
        ],
        MIDDLEWARE=[
            "django.middleware.security.SecurityMiddleware",
            "whitenoise.middleware.WhiteNoiseMiddleware",
            "coosca.server.middleware.protect",
            "django.contrib.sessions.middleware.SessionMiddleware",
            "django.middleware.common.CommonMiddleware",
            "django.middleware.csrf.CsrfViewMiddleware",
            "django.contrib.auth.middleware.AuthenticationMiddleware",
            "django.contrib.messages.middleware.MessageMiddleware",
            "axes.middleware.AxesMiddleware",
        ],
        TEMPLATES=[
            {
                "BACKEND": "django.template.backends.django.DjangoTemplates",
                "APP_DIRS": True,
                "OPTIONS": {
                    "builtins": ["django.templatetags.static", "coosca.server.filters"],
                    "context_processors": [
                        "django.template.context_processors.request",
                        "django.contrib.auth.context_processors.auth",
                        "django.contrib.messages.context_processors.messages",
                    ],
                },
            }
        ],
        # The address changes with the files, so browsers may keep them.
        STATIC_URL=f"/static/{digest(Path(__file__).with_name('static'), wave)[:8]}/",
        STATICFILES_DIRS=[("wave", wave)],
        WHITENOISE_USE_FINDERS=True,
        WHITENOISE_MAX_AGE=7 * 24 * 3600,
        DATA_UPLOAD_MAX_MEMORY_SIZE=8 * limits.LARGEST_WORK,  # JSON may spell a byte with six.
        DATA_UPLOAD_MAX_NUMBER_FILES=limits.MOST_FILES,
        MESSAGE_STORAGE="django.contrib.messages.storage.session.SessionStorage",
        SESSION_COOKIE_NAME=cookie,
        SESSION_COOKIE_SECURE=site.is_https,
        CSRF_COOKIE_NAME=f"{cookie}-csrf",
        CSRF_COOKIE_SECURE=site.is_https,
        CSRF_COOKIE_HTTPONLY=True,
        CSRF_TRUSTED_ORIGINS=[site.url],
        SECURE_HSTS_SECONDS=180 * 24 * 3600 * site.is_https,
        LOGGING=_LOGGING,
        **_SIGNING_IN,
    )
    django.setup()


_SIGNING_IN = {
    "AUTH_USER_MODEL": "server.User",
    "AUTHENTICATION_BACKENDS": [
        "axes.backends.AxesStandaloneBackend",
        "django.contrib.auth.backends.ModelBackend",
    ],
    "AUTH_PASSWORD_VALIDATORS": [
        {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
        for name in ("MinimumLength", "CommonPassword", "UserAttributeSimilarity")
    ],
    "LOGIN_URL": "sign-in",
    "LOGIN_REDIRECT_URL": "home",
    "LOGOUT_REDIRECT_URL": "sign-in",
    "PASSWORD_RESET_TIMEOUT": int(limits.LINK_LASTS.total_seconds()),
    "AXES_FAILURE_LIMIT": limits.SIGN_IN_FAILURES,
    "AXES_COOLOFF_TIME": limits.LOCKED_FOR,
    # By both, as a whole class may share one address, and anyone can type another's name.
    "AXES_LOCKOUT_PARAMETERS": [["username", "ip_address"]],
    "AXES_USERNAME_CALLABLE": "coosca.server.accounts.name_tried",
    "AXES_RESET_ON_SUCCESS": True,
    "AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT": False,
    "AXES_DISABLE_ACCESS_LOG": True,
    "AXES_LOCKOUT_TEMPLATE": "locked.html",
    "AXES_VERBOSE": False,
}

_LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(message)s"}},
    "handlers": {"terminal": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["terminal"], "level": "ERROR"},
    "loggers": {
        # Django's warnings name addresses, and an address may be a sign-in link.
        "django": {"level": "ERROR"},
        "django.security": {"level": "CRITICAL"},  # Scanners would fill the log.
        "coosca": {"level": "WARNING"},
    },
}


def _database(site: Site) -> dict[str, Any]:
    if not site.database:
        return _sqlite(site.folder / SQLITE_FILE)
    if not site.database.startswith(("postgres://", "postgresql://")):
        raise CooscaError(
            "--database takes a URL such as postgresql://USER:PASSWORD@HOST/NAME. "
            "Leave it out to use SQLite."
        )
    try:
        found = dj_database_url.parse(site.database, conn_max_age=None, conn_health_checks=True)
    except ValueError:
        raise CooscaError(
            "The database's URL cannot be read. Write a password's special characters as %40 "
            "and the like."
        ) from None
    found.setdefault("OPTIONS", {}).setdefault("connect_timeout", 10)
    return dict(found)


def _sqlite(file: Path) -> dict[str, Any]:
    return {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": os.fspath(file),
        "CONN_MAX_AGE": None,
        "OPTIONS": {
            # FULL: a commit returns only when it is on the disk.
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
            "transaction_mode": "IMMEDIATE",
            "timeout": 60,
        },
    }
