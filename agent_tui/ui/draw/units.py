"""Quantities, as short as they can be read."""

from agent_tui.system.text import counted


def tokens(count: int) -> str:
    """310, 3.1k, 31k, 1.2M"""
    if abs(count) < 1000:
        return str(count)
    value, unit = (count / 1e3, "k") if abs(count) < 999_500 else (count / 1e6, "M")
    return f"{value:.{abs(value) < 10:d}f}".removesuffix(".0") + unit


def money(dollars: float | None) -> str:
    """$0.14, $0.003, and $? where the price is unknown"""
    if dollars is None:
        return "$?"
    if 0 < dollars < 0.001:
        return "<$0.001"
    return f"${dollars:.3f}" if 0 < dollars < 0.0095 else f"${dollars:,.2f}"


def duration(seconds: float) -> str:
    """4 ms, 3.1 s, 42 s, 2m 05s, 1h 02m"""
    if seconds < 0.9995:
        return f"{seconds * 1000:.0f} ms" if seconds >= 0.001 else "<1 ms"
    return f"{seconds:.1f} s" if seconds < 9.95 else clock(round(seconds))


def clock(seconds: float) -> str:
    """A running time, in whole seconds: 3 s, 2m 05s, 1h 02m"""
    minutes, rest = divmod(max(int(seconds), 0), 60)
    if minutes >= 60:
        return f"{minutes // 60}h {minutes % 60:02}m"
    return f"{minutes}m {rest:02}s" if minutes else f"{rest} s"


def size(count: int) -> str:
    """312 B, 3.1 KB, 92 KB, 1.2 MB"""
    if count < 1000:
        return f"{count} B"
    value, unit = (count / 1e3, "KB") if count < 999_500 else (count / 1e6, "MB")
    return f"{value:.{value < 9.95:d}f} {unit}"


def age(seconds: float) -> str:
    """just now, 5 min ago, 3 days ago"""
    for unit, length in (("day", 86_400), ("hour", 3600)):
        if seconds >= length:
            return f"{counted(int(seconds // length), unit)} ago"
    return f"{seconds // 60:.0f} min ago" if seconds >= 60 else "just now"
