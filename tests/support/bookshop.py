"""A Django REST framework site with stock settings: `python bookshop.py DATABASE`.

It prints its address, then serves until it is stopped.
"""

import sys
from wsgiref.simple_server import make_server

import django
from django.conf import settings

settings.configure(
    SECRET_KEY="only for the tests of a bookshop on loopback",
    ALLOWED_HOSTS=["127.0.0.1"],
    ROOT_URLCONF=__name__,
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": sys.argv[1]}},
    INSTALLED_APPS=["django.contrib.auth", "django.contrib.contenttypes", "rest_framework"],
    REST_FRAMEWORK={
        "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
        "DEFAULT_AUTHENTICATION_CLASSES": [
            "rest_framework_simplejwt.authentication.JWTAuthentication"
        ],
    },
    SPECTACULAR_SETTINGS={"TITLE": "Books", "COMPONENT_SPLIT_REQUEST": True},
)
django.setup()


def build():
    from django.contrib.auth.models import User
    from django.core.management import call_command
    from django.db import connection, models
    from django.urls import path
    from drf_spectacular.views import SpectacularAPIView
    from rest_framework import decorators, permissions, response, routers, serializers, viewsets
    from rest_framework_simplejwt.views import TokenObtainPairView

    class Book(models.Model):
        title = models.CharField(max_length=80)
        added = models.DateField(auto_now_add=True)

        class Meta:
            app_label = "shop"

    class BookSerializer(serializers.ModelSerializer):
        class Meta:
            model = Book
            fields = "__all__"

    class Books(viewsets.ModelViewSet):
        queryset = Book.objects.all()
        serializer_class = BookSerializer

        @decorators.action(detail=False, permission_classes=[permissions.IsAuthenticated])
        def mine(self, request):
            return response.Response({"user": request.user.username})

    call_command("migrate", verbosity=0)
    with connection.schema_editor() as editor:
        editor.create_model(Book)
    User.objects.create_user("ada", password="test")
    Book.objects.bulk_create(Book(id=number, title=f"latest {number}") for number in range(3))
    router = routers.SimpleRouter()
    router.register("books", Books)
    return [
        *router.urls,
        path("token/", TokenObtainPairView.as_view()),
        path("schema/", SpectacularAPIView.as_view()),
    ]


if __name__ == "__main__":
    from django.core.wsgi import get_wsgi_application

    urlpatterns = build()
    server = make_server("127.0.0.1", 0, get_wsgi_application())
    print(f"http://127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()
