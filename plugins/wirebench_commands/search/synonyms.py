"""Words that people use for what a contract calls otherwise."""

from wirebench_commands.search.words import stem, stems

_ALIKE = (
    "search find query lookup",
    "start run launch trigger execute dispatch begin",
    "stop halt terminate kill cancel abort",
    "restart reboot",
    "send post",
    "copy clone duplicate",
    "enable activate",
    "disable deactivate suspend",
    "verify validate check",
    "restore recover undelete revert",
    "login signin logon authenticate",
    "logout signout logoff",
    "upload attach",
    "download export",
    "image picture photo avatar",
    "folder directory",
    "file content document",
    "user person people member account",
    "setting preference config configuration option",
    "status state health",
    "history log",
    "email mail",
    "channel conversation room chat",
    "issue ticket bug",
    "customer client",
    "comment note reply",
    "archive zip",
    "approve accept review",
    "subscribe subscription watch follow",
    "latest newest recent recently lately last",
    "backup snapshot",
    "compare comparison difference diff",
    "disconnect unlink detach",
    "connect link",
    "entry submission record",
    "statistics stats metrics",
    "me myself self current authenticated whoami",
)
SYNONYMS: dict[str, set[str]] = {}
for _group in map(stems, _ALIKE):
    for _word in _group:
        SYNONYMS.setdefault(_word, set()).update(_group)

# One way only: the everyday word, and then the terms that contracts have for it.
_MEANT = {
    "rename": "name title",
    "reopen": "open state",
    "close": "state",
    "give grant hand": "assign assignment transfer permission",
    "share access invite": "collaborator collaboration permission member",
    "teammate colleague coworker staff employee": "member user collaborator",
    "join leave belong": "member membership",
    "who": "member subscriber collaborator",
    "keyword": "search query",
    "inside contain": "item entry content children",
    "ask": "request",
    "remind": "resend reminder",
    "like emoji upvote thumb": "reaction vote",
    "preview": "thumbnail render",
    "script html": "snippet",
    "card": "payment",
    "bill receipt": "invoice",
    "buy": "purchase order create",
    "pay": "payment charge",
    "money": "amount balance payment",
    "text sms": "message",
    "https": "ssl tls certificate",
    "offline pause mute": "disable suspend",
    "online resume": "enable",
    "ban": "block suspend",
    "logout": "session",
    "forever permanent": "permanently purge",
    "bin recycle deleted": "trash",
    "alert notify": "notification",
    "callback": "webhook hook",
    "company": "organization enterprise",
}
for _words, _terms in _MEANT.items():
    for _word in _words.split():
        SYNONYMS.setdefault(stem(_word), set()).update(stems(_terms))
