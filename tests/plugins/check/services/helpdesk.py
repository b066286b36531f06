"""A help desk in Django REST framework: `python helpdesk.py PORT [faulty]`. Faults: D1 to D10."""
# ruff: noqa: E402

import sys
import tempfile
import uuid

import django
import uvicorn
from django.conf import settings

FAULTY = "faulty" in sys.argv
FOLDER = tempfile.TemporaryDirectory()
settings.configure(
    SECRET_KEY="trial",
    ALLOWED_HOSTS=["127.0.0.1"],
    ROOT_URLCONF=__name__,
    USE_TZ=True,
    INSTALLED_APPS=["django.contrib.auth", "django.contrib.contenttypes", "drf_spectacular"],
    DATABASES={
        "default": {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": f"{FOLDER.name}/db",
            "OPTIONS": {"init_command": "PRAGMA synchronous=OFF"},
        }
    },
    REST_FRAMEWORK={
        "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
        "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
        "DEFAULT_PARSER_CLASSES": ["rest_framework.parsers.JSONParser"],
    },
    SPECTACULAR_SETTINGS={
        "TITLE": "Helpdesk",
        "COMPONENT_SPLIT_REQUEST": True,
        "SERVE_INCLUDE_SCHEMA": False,
        "POSTPROCESSING_HOOKS": [f"{__name__}.declare_errors"],
    },
)
django.setup()

from django.contrib.auth.models import User
from django.core.asgi import get_asgi_application
from django.db import connection, models
from django.http import HttpResponse, JsonResponse
from django.urls import path
from drf_spectacular.utils import extend_schema
from drf_spectacular.views import SpectacularJSONAPIView
from rest_framework import authentication, exceptions, pagination, permissions, routers, viewsets
from rest_framework import serializers as fields
from rest_framework.decorators import action
from rest_framework.response import Response


def declare_errors(result, **_):
    error = {"description": "Refused", "content": {"application/json": {"schema": {}}}}
    page = {"description": "Not found", "content": {**error["content"], "text/html": {}}}
    for item in result["paths"].values():
        for operation in item.values():
            operation["responses"].update({"400": error, "401": error, "404": page})
    return result


class Queue(models.Model):
    slug = models.SlugField(primary_key=False, unique=True, max_length=20)
    title = models.CharField(max_length=40)

    class Meta:
        app_label = "desk"


class Ticket(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    queue = models.ForeignKey(Queue, models.CASCADE)
    subject = models.CharField(max_length=80)
    reporter = models.EmailField()
    priority = models.CharField(
        max_length=9, choices=[(p, p) for p in ("low", "normal", "high", "urgent")], default="low"
    )
    due = models.DateField(null=True, blank=True)
    notes = models.TextField(blank=True)
    opened = models.DateTimeField(auto_now_add=True)

    class Meta:
        app_label = "desk"


class Strict(fields.ModelSerializer):
    """The framework turns 5 into "5" and "5" into 5, which its own contract does not allow."""

    def to_internal_value(self, data):
        for name, value in data.items() if isinstance(data, dict) else ():
            field = self.fields.get(name)
            wanted = int if isinstance(field, fields.PrimaryKeyRelatedField) else str
            if field and not field.read_only and value is not None and type(value) is not wanted:
                raise fields.ValidationError({name: "Wrong type"})
            if name == "due" and value == "":
                raise fields.ValidationError({name: "Not a date"})
        return super().to_internal_value(data)


class QueueSerializer(Strict):
    class Meta:
        model = Queue
        fields = ("id", "slug", "title")


class TicketSerializer(Strict):
    class Meta:
        model = Ticket
        fields = "__all__"


class Search(fields.Serializer):
    text = fields.CharField(max_length=20, required=False, allow_blank=True, trim_whitespace=False)


class Load(fields.Serializer):
    open = fields.IntegerField(min_value=0)
    urgent_share = fields.FloatField()


class Token(authentication.TokenAuthentication):
    keyword = "Bearer"

    def authenticate_credentials(self, key):
        if key != "trial-token":
            raise exceptions.AuthenticationFailed
        return User(username="ada"), key


class Pages(pagination.PageNumberPagination):
    page_size = 20

    def get_page_number(self, request, paginator):
        return request.query_params.get("page", 1)


class Secured(viewsets.ModelViewSet):
    authentication_classes = (Token,)
    permission_classes = (permissions.IsAuthenticated,)
    pagination_class = Pages

    def live(self, *actions):
        """Whether a fault is on. It never is while the contract is written."""
        return FAULTY and self.action in actions and not getattr(self, "swagger_fake_view", False)


class Queues(Secured):
    queryset = Queue.objects.order_by("id")
    serializer_class = QueueSerializer
    lookup_field = "slug"

    def get_permissions(self):
        return [] if self.live("retrieve") else super().get_permissions()  # D1

    def get_serializer(self, *args, **kwargs):
        made = super().get_serializer(*args, **kwargs)
        if self.live("create"):  # D2
            made.fields["title"] = fields.CharField()
        if self.live("update"):  # D3
            made.fields["title"].required = False
        return made

    def perform_create(self, serializer):
        serializer.save(title=serializer.validated_data["title"][:40])

    def perform_destroy(self, instance):
        instance.ticket_set.all().delete()
        instance.delete()

    @extend_schema(responses=Load)
    @action(detail=True)
    def load(self, request, slug):
        tickets = self.get_object().ticket_set
        total = tickets.count() if FAULTY else max(tickets.count(), 1)  # D4
        share = tickets.filter(priority="urgent").count() / total
        return Response({"open": tickets.count(), "urgent_share": share})


class Tickets(Secured):
    queryset = Ticket.objects.order_by("opened")
    serializer_class = TicketSerializer

    def list(self, request):
        reply = super().list(request)
        if FAULTY:  # D5
            for row in reply.data["results"]:
                row["opened"] = row["opened"][:19].replace("T", " ")
        return reply

    def retrieve(self, request, pk):
        reply = super().retrieve(request, pk)
        if FAULTY and reply.data["priority"] == "urgent":  # D6
            reply.data["priority"] = "P1"
        return reply

    def perform_create(self, serializer):
        if FAULTY and serializer.validated_data.get("notes") == "":  # D7
            raise IndexError
        serializer.save()

    def get_serializer(self, *args, **kwargs):
        made = super().get_serializer(*args, **kwargs)
        if self.live("partial_update"):  # D8
            made.fields["reporter"] = fields.CharField(max_length=254)
            made.fields["reporter"].to_representation = lambda _: "hidden@example.com"
        return made

    def perform_update(self, serializer):
        if "@" not in serializer.validated_data.get("reporter", "@"):
            del serializer.validated_data["reporter"]
        serializer.save()

    def destroy(self, request, pk):
        reply = super().destroy(request, pk)
        return Response({"deleted": 1}) if FAULTY else reply  # D9

    @extend_schema(parameters=[Search], responses=TicketSerializer(many=True))
    @action(detail=False, pagination_class=None)
    def search(self, request):
        query = Search(data=request.query_params)
        query.is_valid(raise_exception=True)
        found = self.get_queryset().filter(subject__contains=query.validated_data.get("text", ""))
        if FAULTY and not found:  # D10
            return HttpResponse("<p>Nothing found</p>")
        return Response(TicketSerializer(found[:20], many=True).data)


def state(_):
    tables = {"queues": Queue, "tickets": Ticket}
    return JsonResponse(
        {name: {str(r["id"]): r for r in m.objects.values()} for name, m in tables.items()}
    )


router = routers.SimpleRouter()
router.register("queues", Queues)
router.register("tickets", Tickets)
urlpatterns = [
    *router.urls,
    path("openapi.json", SpectacularJSONAPIView.as_view(authentication_classes=[])),
    path("_state", state),
]

if __name__ == "__main__":
    with connection.schema_editor() as editor:
        editor.create_model(Queue)
        editor.create_model(Ticket)
    billing = Queue.objects.create(slug="billing", title="Billing")
    Queue.objects.create(id=2, slug="sales", title="Sales")
    Ticket.objects.create(
        id=uuid.UUID(int=77 << 90), queue=billing, subject="Refund", reporter="a@example.com"
    )
    Ticket.objects.create(
        id=uuid.UUID(int=78 << 90), queue_id=2, subject="Quote", reporter="b@example.com"
    )
    uvicorn.run(get_asgi_application(), port=int(sys.argv[1]), log_level="critical", lifespan="off")
