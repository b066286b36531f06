"""A back office whose lists have filters, and whose rows have actions and slow jobs."""

import zlib
from datetime import date, timedelta

from django.db import models

from tests.benchmarks.learning.chores.office import Office


class Firm(Office):
    def clear(self):
        super().clear()
        self.phases = []
        """What the next polls of a job find."""

    def polled(self):
        """The view set's member that takes a row to its next phase at each read."""
        from rest_framework.response import Response

        def retrieve(view, request, pk):
            row = view.get_object()
            if self.phases:
                row.status = self.phases.pop(0)
                self.advanced(row)
                row.save()
            return Response(view.get_serializer(row).data)

        return {"retrieve": retrieve}

    def advanced(self, row):
        """Fills in what a job has found by its new status."""

    def state(self):
        """Rows without ids. A link is the other row's place, since a chore cannot know a new id."""
        state = self.rows()
        places = {
            model: {row.pop("id"): place for place, row in enumerate(state[name])}
            for name, model in self.tables.items()
        }
        for name, model in self.tables.items():
            for field in (each for each in model._meta.fields if each.related_model):
                for row in state[name]:
                    row[field.name] = places[field.related_model].get(row.pop(field.attname))
        return state | {"phases": list(self.phases)}


def link(model, **options):
    return models.ForeignKey(model, models.CASCADE, **options)


def filters(**types):
    """The view set's member that lets a query match these fields."""

    class Exact:
        def filter_queryset(self, request, rows, view):
            return rows.filter(**{k: v for k, v in request.query_params.items() if k in types})

        def get_schema_operation_parameters(self, view):
            return [{"name": k, "in": "query", "schema": {"type": v}} for k, v in types.items()]

    return {"filter_backends": [Exact]}


def action(name, status):
    """The view set's member for `POST /table/{id}/name/`, which sets a row's status."""
    from drf_spectacular.utils import extend_schema
    from rest_framework import decorators
    from rest_framework.response import Response

    def act(view, request, pk):
        row = view.get_object()
        row.status = status
        row.save()
        return Response(view.get_serializer(row).data)

    act.__name__ = name
    return {name: extend_schema(request=None)(decorators.action(["post"], detail=True)(act))}


def place_of(rows, **fields):
    """The place of the first row with these values."""
    return [place for place, row in enumerate(rows) if fields.items() <= row.items()][0]  # noqa: RUF015


def code_for(text):
    """A number that the server hands out, and that only it and `intend` can work out."""
    return zlib.crc32(text.encode())


def any_day(case):
    return date(2026, 1, 1) + timedelta(case.randrange(300))
