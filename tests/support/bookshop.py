"""A Django REST framework site with stock settings: `python bookshop.py DATABASE`.

It has seven books, three to a page, and a job that is done on its third poll. Anyone may read. To
write, ada logs in with a JWT, a token, or a session with CSRF. It prints its address, then serves
until it is stopped.
"""

import sys
from pathlib import Path
from wsgiref.simple_server import make_server

import django
from django.conf import settings

PASSWORD = "correct-horse-battery"

settings.configure(
    SECRET_KEY="only for the tests of a bookshop on loopback",
    ALLOWED_HOSTS=["127.0.0.1"],
    ROOT_URLCONF=__name__,
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": sys.argv[1]}},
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
    TEMPLATES=[{"BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True}],
    STATIC_URL="/static/",
    MEDIA_ROOT=Path(sys.argv[1]).with_name("media"),
    LOGIN_REDIRECT_URL="/books/mine/",
    PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"],  # The stock one is slow.
    REST_FRAMEWORK={
        "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
        "DEFAULT_AUTHENTICATION_CLASSES": [
            "rest_framework_simplejwt.authentication.JWTAuthentication",
            "rest_framework.authentication.TokenAuthentication",
            "rest_framework.authentication.SessionAuthentication",
        ],
        "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticatedOrReadOnly"],
        "DEFAULT_PAGINATION_CLASS": "rest_framework.pagination.PageNumberPagination",
        "PAGE_SIZE": 3,
    },
    SPECTACULAR_SETTINGS={"TITLE": "Books", "COMPONENT_SPLIT_REQUEST": True},
)
django.setup()


def books():
    from django.db import connection, models
    from rest_framework import decorators, permissions, response, serializers, viewsets

    class Book(models.Model):
        title = models.CharField(max_length=80)
        added = models.DateField(auto_now_add=True)
        cover = models.FileField(blank=True)

        class Meta:
            app_label = "shop"

    class BookSerializer(serializers.ModelSerializer):
        class Meta:
            model = Book
            fields = "__all__"

    class Books(viewsets.ModelViewSet):
        queryset = Book.objects.order_by("id")
        serializer_class = BookSerializer

        @decorators.action(detail=False, permission_classes=[permissions.IsAuthenticated])
        def mine(self, request):
            return response.Response({"user": request.user.username})

    with connection.schema_editor() as editor:
        editor.create_model(Book)
    Book.objects.bulk_create(Book(id=number, title=f"latest {number}") for number in range(7))
    return Books


def jobs():
    from django.http import Http404
    from drf_spectacular.utils import OpenApiParameter, extend_schema
    from rest_framework import response, serializers, viewsets

    polls = {}

    class JobSerializer(serializers.Serializer):
        id = serializers.IntegerField(read_only=True)
        state = serializers.CharField(read_only=True)

    class Jobs(viewsets.ViewSet):
        @extend_schema(request=None, responses={202: JobSerializer})
        def create(self, request):
            polls[number := str(len(polls) + 1)] = 0
            headers = {"Location": request.build_absolute_uri(f"{number}/")}
            return response.Response({"id": int(number), "state": "queued"}, 202, headers=headers)

        @extend_schema(parameters=[OpenApiParameter("id", int, "path")], responses=JobSerializer)
        def retrieve(self, request, pk):
            if pk not in polls:
                raise Http404
            polls[pk] += 1
            return response.Response(
                {"id": int(pk), "state": "done" if polls[pk] > 2 else "running"}
            )

    return Jobs


def build():
    from django.contrib.auth.models import User
    from django.core.management import call_command
    from django.urls import include, path
    from drf_spectacular.views import SpectacularAPIView
    from rest_framework import routers
    from rest_framework.authtoken.models import Token
    from rest_framework.authtoken.views import obtain_auth_token
    from rest_framework_simplejwt.views import TokenObtainPairView

    call_command("migrate", verbosity=0)
    Token.objects.create(user=User.objects.create_user("ada", password=PASSWORD))
    router = routers.SimpleRouter()
    router.register("books", books())
    router.register("jobs", jobs(), "jobs")
    return [
        *router.urls,
        path("token/", TokenObtainPairView.as_view()),
        path("key/", obtain_auth_token),
        path("accounts/", include("rest_framework.urls")),
        path("schema/", SpectacularAPIView.as_view()),
    ]


if __name__ == "__main__":
    from django.core.wsgi import get_wsgi_application

    urlpatterns = build()
    server = make_server("127.0.0.1", 0, get_wsgi_application())
    print(f"http://127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()
