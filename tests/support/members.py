"""A Django site with each stock way to log in: `python members.py DATABASE`.

It prints its address, then serves until it is stopped.
"""

import sys
from wsgiref.simple_server import make_server

import django
from django.conf import settings

settings.configure(
    SECRET_KEY="only for the tests of logins on loopback",
    ALLOWED_HOSTS=["127.0.0.1"],
    ROOT_URLCONF=__name__,
    STATIC_URL="/static/",
    LOGIN_REDIRECT_URL="/me/",
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": sys.argv[1]}},
    PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"],
    TEMPLATES=[{"BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True}],
    INSTALLED_APPS=[
        "django.contrib.auth",
        "django.contrib.contenttypes",
        "django.contrib.sessions",
        "rest_framework",
        "rest_framework.authtoken",
    ],
    MIDDLEWARE=[
        "django.contrib.sessions.middleware.SessionMiddleware",
        "django.middleware.csrf.CsrfViewMiddleware",
        "django.contrib.auth.middleware.AuthenticationMiddleware",
    ],
    REST_FRAMEWORK={
        "DEFAULT_AUTHENTICATION_CLASSES": [
            "rest_framework_simplejwt.authentication.JWTAuthentication",
            "rest_framework.authentication.TokenAuthentication",
            "rest_framework.authentication.SessionAuthentication",
        ],
    },
)
django.setup()


def build():
    from django.contrib.auth.models import User
    from django.core.management import call_command
    from django.urls import include, path
    from rest_framework import decorators, permissions, response
    from rest_framework.authtoken.views import obtain_auth_token
    from rest_framework_simplejwt.views import TokenObtainPairView

    @decorators.api_view(["GET", "POST"])
    @decorators.permission_classes([permissions.IsAuthenticated])
    def me(request):
        return response.Response({"user": request.user.username})

    call_command("migrate", verbosity=0)
    User.objects.create_user("ada", password="open sesame")
    return [
        path("me/", me),
        path("jwt/", TokenObtainPairView.as_view()),
        path("token/", obtain_auth_token),
        path("auth/", include("rest_framework.urls")),
    ]


if __name__ == "__main__":
    from django.core.wsgi import get_wsgi_application

    urlpatterns = build()
    server = make_server("127.0.0.1", 0, get_wsgi_application())
    print(f"http://127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()
