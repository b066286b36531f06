"""A Django REST framework store with stock settings, five rows to a page, in this process."""

import django
from django.conf import settings

PASSWORD = "correct-horse-battery"
urlpatterns = []


class Store:
    def __init__(self, folder, servers):
        settings.configure(
            SECRET_KEY="only for the benchmark of a store on loopback",
            ALLOWED_HOSTS=["127.0.0.1"],
            ROOT_URLCONF=__name__,
            DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": folder / "db"}},
            INSTALLED_APPS=["django.contrib.auth", "django.contrib.contenttypes", "rest_framework"],
            PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"],
            LOGGING_CONFIG=None,
            REST_FRAMEWORK={
                "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
                "DEFAULT_AUTHENTICATION_CLASSES": [
                    "rest_framework_simplejwt.authentication.JWTAuthentication"
                ],
                "DEFAULT_FILTER_BACKENDS": ["rest_framework.filters.SearchFilter"],
                "DEFAULT_PAGINATION_CLASS": "rest_framework.pagination.PageNumberPagination",
                "PAGE_SIZE": 5,
            },
            SPECTACULAR_SETTINGS={"COMPONENT_SPLIT_REQUEST": True},
        )
        django.setup()
        from django.core.wsgi import get_wsgi_application

        self.tables = tables()
        urlpatterns.extend(routes(self.tables))
        self.contract = f"{servers.wsgi(get_wsgi_application())}/schema/"

    def clear(self):
        for table in reversed(self.tables.values()):
            table.objects.all().delete()

    def add(self, table, **fields):
        return self.tables[table].objects.create(**fields)

    def state(self):
        columns = {
            "products": ("sku", "name", "stock", "price", "active"),
            "customers": ("email", "name"),
            "orders": ("customer__email", "status", "note"),
            "lines": ("order__note", "product__sku", "quantity"),
            "exports": ("title", "state", "published"),
        }
        return {
            name: sorted(self.tables[name].objects.values_list(*fields))
            for name, fields in columns.items()
        }


def tables():
    from django.contrib.auth.models import User
    from django.core.management import call_command
    from django.db import connection, models

    def table(title, /, **fields):
        meta = type("Meta", (), {"app_label": "store", "ordering": ["id"]})
        model = type(title, (models.Model,), {"__module__": __name__, "Meta": meta, **fields})
        with connection.schema_editor() as editor:
            editor.create_model(model)
        return model

    def text(**options):
        return models.CharField(max_length=200, **options)

    def link(model):
        return models.ForeignKey(model, models.CASCADE)

    call_command("migrate", verbosity=0)
    User.objects.create_user("ada", password=PASSWORD)
    product = table(
        "Product",
        sku=text(unique=True),
        name=text(),
        stock=models.IntegerField(default=0),
        price=models.DecimalField(max_digits=8, decimal_places=2),
        active=models.BooleanField(default=True),
        changed=models.DateTimeField(auto_now=True),
    )
    customer = table("Customer", email=models.EmailField(unique=True), name=text())
    order = table("Order", customer=link(customer), status=text(default="draft"), note=text())
    line = table("Line", order=link(order), product=link(product), quantity=models.IntegerField())
    export = table(
        "Export",
        title=text(),
        state=text(default="queued"),
        published=models.BooleanField(default=False),
    )
    return {f"{t.__name__.lower()}s": t for t in (product, customer, order, line, export)}


def routes(tables):
    from django.urls import path
    from drf_spectacular.views import SpectacularAPIView
    from rest_framework import permissions, routers, serializers, viewsets
    from rest_framework_simplejwt.views import TokenObtainPairView

    polls = {}

    def advance(view):
        """An export is done after one poll for each word of its title, or fails."""
        export = viewsets.ModelViewSet.get_object(view)
        polls[export.id] = polls.get(export.id, 0) + 1
        end = "failed" if "broken" in export.title else "done"
        export.state = end if polls[export.id] >= len(export.title.split()) else "running"
        export.save()
        return export

    extras = {
        "products": {"search_fields": ["sku"]},
        "customers": {"search_fields": ["email"]},
        "lines": {"permission_classes": [permissions.IsAuthenticated]},
        "exports": {"get_object": advance},
    }
    router = routers.SimpleRouter()
    for name, model in tables.items():
        meta = type("Meta", (), {"model": model, "fields": "__all__"})
        serializer = type(model.__name__, (serializers.ModelSerializer,), {"Meta": meta})
        members = {"queryset": model.objects.all(), "serializer_class": serializer}
        router.register(name, type(name, (viewsets.ModelViewSet,), members | extras.get(name, {})))
    return [
        *router.urls,
        path("token/", TokenObtainPairView.as_view()),
        path("schema/", SpectacularAPIView.as_view()),
    ]
