"""A freight carrier in spyne: `python freight.py PORT [faulty]`. Faults: S1 to S10."""
# ruff: noqa: N802, N803, N805, N815

import datetime
import itertools
import json
import logging
import sys
from wsgiref.simple_server import WSGIRequestHandler, make_server

from lxml import etree
from spyne import (
    Application,
    Array,
    Boolean,
    ComplexModel,
    Date,
    Decimal,
    Fault,
    Integer32,
    ServiceBase,
    Unicode,
    rpc,
)
from spyne.protocol.soap import Soap11
from spyne.server.wsgi import WsgiApplication

FAULTY = "faulty" in sys.argv
NS = "urn:example:freight"
ONE = {"min_occurs": 1, "nillable": False}
Number = Unicode(pattern="SH-[0-9]{6}", type_name="Number", **ONE)
Level = Unicode(values=["economy", "standard", "express", "overnight"], type_name="Level", **ONE)
Country = Unicode(pattern="[A-Z]{2}", type_name="Country", **ONE)


class Model(ComplexModel):
    __namespace__ = NS


class Parcel(Model):
    kilos = Integer32(ge=1, le=70, type_name="Kilos", **ONE)
    fragile = Boolean(nillable=False)


class Order(Model):
    recipient = Unicode(min_len=1, max_len=35, type_name="Recipient", **ONE)
    country = Country
    level = Level
    parcels = Parcel.customize(max_occurs=5, **ONE)
    pickup = Date(nillable=True)


class Shipment(Model):
    shipmentId = Number
    recipient = Unicode(**ONE)
    status = Unicode(values=["booked", "moving", "delivered"], type_name="Status", **ONE)


class Place(Model):
    country = Country


class Locker(Place):
    box = Integer32(**ONE)


class Event(Model):
    day = Date(**ONE)
    text = Unicode(**ONE)


class NotFound(Fault):
    __namespace__ = NS

    def __init__(self):
        super().__init__("Client.NotFound", "No such shipment")


numbers = itertools.count(480_001)
shipments = {"SH-310577": {"shipmentId": "SH-310577", "recipient": "Ada", "status": "moving"}}


def find(number):
    if number not in shipments:
        raise NotFound
    return shipments[number]


class Freight(ServiceBase):
    @rpc(Order.customize(**ONE), _returns=Shipment)
    def CreateShipment(ctx, order):
        if FAULTY:
            order.recipient.encode("ascii")  # S1
        key = f"SH-{next(numbers)}"
        shipments[key] = {"shipmentId": key, "recipient": order.recipient, "status": "booked"}
        return Shipment(**shipments[key])

    @rpc(Number, _returns=Shipment, _throws=NotFound)
    def GetShipment(ctx, shipmentId):
        found = find(shipmentId)
        return Shipment(**{**found, "status": found["status"].upper()} if FAULTY else found)  # S2

    @rpc(_returns=Array(Shipment))
    def ListShipments(ctx):
        return [Shipment(**row) for row in list(shipments.values())[:20]]

    @rpc(Number, Date(nillable=True, min_occurs=1), _returns=Boolean, _throws=NotFound)
    def UpdatePickup(ctx, shipmentId, day):
        shipment = find(shipmentId)
        shipment["pickup"] = day.isoformat() if day or FAULTY else None  # S3
        return True

    @rpc(Number, _returns=Boolean, _throws=NotFound)
    def CancelShipment(ctx, shipmentId):
        if not FAULTY:  # S4
            find(shipmentId)
        del shipments[shipmentId]
        return True

    @rpc(Number, _returns=Array(Event), _throws=NotFound)
    def TrackShipment(ctx, shipmentId):
        find(shipmentId)
        return [Event(day=datetime.date(2024, 5, 1), text="Picked up")]

    @rpc(Level, Parcel.customize(**ONE), _returns=Decimal)
    def GetQuote(ctx, level, parcel):
        rates = {"economy": 1, "standard": 2, "express": 4, **({} if FAULTY else {"overnight": 9})}
        return rates[level] * parcel.kilos  # S6

    @rpc(Parcel.customize(max_occurs=5, **ONE), _returns=Integer32)
    def CountPallets(ctx, parcels):
        return sum([1, 1, 2, 2, *([] if FAULTY else [3])][i] for i in range(len(parcels)))  # S7

    @rpc(Place.customize(**ONE), _returns=Boolean)
    def IsServed(ctx, place):
        if FAULTY and isinstance(place, Locker):  # S8
            raise NotImplementedError
        return place.country != "AQ"

    @rpc(Country, Integer32(ge=0, le=10_000, type_name="Euros", **ONE), _returns=Integer32)
    def GetDuty(ctx, country, euros):
        return 5

    @rpc(Country, _returns=Array(Unicode))
    def FindDepots(ctx, country):
        return ["North", "Harbour"]


class Input(Soap11):
    def validate_body(self, ctx, message):
        body = ctx.in_body_doc
        if FAULTY and body is not None:
            euros, country = body.find("{*}euros"), body.find("{*}country")
            if euros is not None and (euros.text or "").lstrip("-").isdigit():  # S9
                euros.text = str(max(0, int(euros.text)))
            if etree.QName(body).localname == "FindDepots" and country is not None:  # S10
                country.text = "DE"
        super().validate_body(ctx, message)


def drop_text(ctx):
    for text in ctx.out_document.findall(".//{*}Event/{*}text") if FAULTY else ():  # S5
        text.getparent().remove(text)


Freight.event_manager.add_listener("method_return_document", drop_text)
soap = WsgiApplication(
    Application([Freight], NS, "Freight", Input(validator="lxml"), Soap11(polymorphic=True))
)


def app(environ, start):
    if environ["PATH_INFO"] == "/_state":
        start("200 OK", [])
        return [json.dumps({"shipments": shipments}).encode()]
    return soap(environ, start)


class Quiet(WSGIRequestHandler):
    def log_message(self, *_):
        pass


if __name__ == "__main__":
    logging.disable()
    make_server("127.0.0.1", int(sys.argv[1]), app, handler_class=Quiet).serve_forever()
