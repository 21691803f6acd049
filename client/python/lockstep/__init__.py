"""The client of Lockstep, which tells when channels start moving together, pile up or shift."""

from lockstep.backtest import Scan, scan
from lockstep.client import Client
from lockstep.connection import LockstepError
from lockstep.results import Alarm, Channel, Event, Selection, Sent, Status
from lockstep.watch import Watch

__all__ = [
    "Alarm", "Channel", "Client", "Event", "LockstepError", "Scan", "Selection", "Sent", "Status",
    "Watch", "scan",
]
