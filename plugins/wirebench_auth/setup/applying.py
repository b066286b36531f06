"""`auth set`, from its options to its result."""

import shlex

from wirebench_auth.hookspecs import wirebench_auth_setups
from wirebench_auth.setup.plan import Plan
from wirebench_auth.setup.schemes import plan_scheme
from wirebench_auth.verbs import AuthSet, SetInput
from wirebench_core.errors import UsageError, near_names
from wirebench_core.model.auth import Auth, Inherit
from wirebench_core.toolbox import jsontext
from wirebench_core.workbench import Workbench


def apply(bench: Workbench, arguments: SetInput) -> AuthSet:
    container = bench.project.container(arguments.container)
    plan = Plan(bench.project.root, container, arguments)
    notes = []
    added = {setup.name: setup.plan for setup in bench.plugins.collect(wirebench_auth_setups)}
    planners = {**added, "tls": _plan_tls}
    if plan.type in planners:
        planners[plan.type](plan)
    else:
        plan_scheme(plan, _scheme(bench, plan.type, list(planners)))
        if arguments.grant in ("authorization-code", "device-code"):
            notes.append(f"Next: wirebench auth login {shlex.quote(container.name)}")
        requests = bench.project.readable_requests([container])
        if own := [saved.path for saved in requests if saved.auth is not container.spec.auth]:
            notes.append(f"{len(own)} saved requests keep an auth of their own, such as {own[0]}.")
    files = plan.write()
    bench.reload()
    return AuthSet(
        container=container.name, type=plan.type, files=files, variables=plan.variables, notes=notes
    )


def _scheme(bench: Workbench, name: str, others: list[str]) -> type[Auth]:
    schemes = {
        tag: scheme
        for tag, scheme in bench.plugins.variants(Auth).items()
        if issubclass(scheme, Auth) and scheme is not Inherit and not scheme.is_stub
    }
    if name not in schemes:
        known = sorted([*schemes, *others])
        raise UsageError(
            "invalid-input", f"TYPE is one of {', '.join(known)}.{near_names(name, known)}"
        )
    return schemes[name]


def _plan_tls(plan: Plan) -> None:
    """The CA and the client certificate can be set one at a time."""
    keys = jsontext.plain(plan.container.spec.trust)
    if not plan.has("ca") and not plan.has("keystore"):
        raise UsageError("invalid-input", "tls needs --ca, --keystore or both.")
    if plan.has("ca"):
        keys["caFile"] = plan.certificates(plan.take("ca"))
    if plan.has("keystore"):
        keys["keystoreRef"] = plan.own_keystore()
    plan.container_keys["tls"] = keys
