"""A back office on Django REST framework, paged by limit and offset, in this process."""

import django
from django.conf import settings
from django.db import connection, models

urlpatterns = []


class Office:
    token = None

    def __init__(self, folder, stack):
        folder.mkdir()
        settings.configure(
            SECRET_KEY="only for the benchmark of a back office on loopback",
            ALLOWED_HOSTS=["127.0.0.1"],
            ROOT_URLCONF=__name__,
            DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": folder / "db"}},
            INSTALLED_APPS=["django.contrib.auth", "django.contrib.contenttypes", "rest_framework"],
            LOGGING_CONFIG=None,
            REST_FRAMEWORK={
                "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
                "DEFAULT_AUTHENTICATION_CLASSES": [],
                "DEFAULT_PAGINATION_CLASS": "rest_framework.pagination.LimitOffsetPagination",
                "PAGE_SIZE": 5,
            },
            SPECTACULAR_SETTINGS={"COMPONENT_SPLIT_REQUEST": True},
        )
        django.setup()
        from django.core.wsgi import get_wsgi_application

        self.tables = self.new_tables()
        urlpatterns.extend(routes(self.tables, self.new_views()))
        self.source = [f"{stack.wsgi(get_wsgi_application())}/schema/"]

    def new_tables(self):
        return tables()

    def new_views(self):
        """More members for the view set of a table, by its name."""
        return {}

    def clear(self):
        for table in reversed(self.tables.values()):
            table.objects.all().delete()

    def add(self, table, **fields):
        return self.tables[table].objects.create(**fields)

    def rows(self):
        return {name: list(table.objects.values()) for name, table in self.tables.items()}

    def state(self):
        """Members by email, since a chore creates some, and the other tables as rows."""
        state = self.rows()
        state["ids"] = {row["email"]: row["id"] for row in state["members"] if state["tickets"]}
        state["members"] = {r["email"]: (r["name"], r["active"]) for r in state["members"]}
        return state


def table(title, /, **fields):
    meta = type("Meta", (), {"app_label": "office", "ordering": ["id"]})
    model = type(title, (models.Model,), {"__module__": __name__, "Meta": meta, **fields})
    with connection.schema_editor() as editor:
        editor.create_model(model)
    return model


def text(**options):
    return models.CharField(max_length=200, **options)


def tables():
    member = table(
        "Member",
        email=models.EmailField(unique=True),
        name=text(),
        active=models.BooleanField(default=True),
    )
    owner = models.ForeignKey(member, models.CASCADE, null=True)
    return {
        "members": member,
        "tickets": table(
            "Ticket", subject=text(), queue=text(), status=text(), priority=text(), owner=owner
        ),
        "subscriptions": table(
            "Subscription", account=text(), status=text(), ends=models.DateField()
        ),
    }


def routes(tables, views):
    from django.urls import path
    from drf_spectacular.views import SpectacularAPIView
    from rest_framework import routers, serializers, viewsets

    router = routers.SimpleRouter()
    for name, model in tables.items():
        meta = type("Meta", (), {"model": model, "fields": "__all__"})
        serializer = type(model.__name__, (serializers.ModelSerializer,), {"Meta": meta})
        members = {"queryset": model.objects.all(), "serializer_class": serializer}
        members |= views.get(name, {})
        router.register(name, type(name, (viewsets.ModelViewSet,), members))
    return [*router.urls, path("schema/", SpectacularAPIView.as_view())]
