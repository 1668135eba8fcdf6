"""/model: the models that we know, with their prices."""

from typing import get_args

from agent_tui.api.models import known_models, resolve
from agent_tui.events.durable import ModelChanged
from agent_tui.events.values import Effort
from agent_tui.settings.values import ModelSpec
from agent_tui.ui.app import AgentApp
from agent_tui.ui.choices import Item
from agent_tui.ui.draw import units
from agent_tui.ui.pickers.picker import Picker, Switch


def _prices(spec: ModelSpec) -> str:
    if spec.input is None or spec.output is None:
        return "price unknown"
    return f"{units.money(spec.input):>6} in  {units.money(spec.output):>6} out"


def show(app: AgentApp, _: str) -> None:
    settings = app.worker.settings
    now = app.worker.log.latest(ModelChanged) or settings
    current = resolve(now.model, settings, {})
    specs = known_models(settings)
    specs.setdefault(current.id, current.spec)
    items = [
        Item(
            now.model if name == current.id else name,  # which may carry "[1m]"
            name + " ✓" * (name == current.id),
            _prices(spec),
            f"{units.tokens(spec.window)} window" if spec.window else "",
        )
        for name, spec in specs.items()
    ]
    efforts = ("auto", *get_args(Effort))
    app.push_screen(
        Picker(
            "Model · prices per million tokens",
            items,
            lambda name, effort: app.main.submit(f"/model {name} {effort}"),
            index=list(specs).index(current.id),
            switch=Switch("effort", efforts, efforts.index(now.effort or "auto")),
        )
    )
