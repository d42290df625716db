"""Example data: the made-up people and channels that every sandbox starts with."""

from bot.sandbox.state import BOT_USER, Channel, State, User

TEAM = "TSANDBOX"


def example_workspace(team: str = TEAM) -> State:
    state = State(team)
    for user in (
        User("UANA", "Ana", team, "Support"),
        User("UBEN", "Ben", team, "Finance"),
        User("UCHO", "Cho", team, "Finance"),
        User("UDEE", "Dee", team, "Admin", admin=True),
        User("UGUEST", "Gus", team, "Guest", guest=True),
        User("UOUTSIDE", "Oli", "TOUTSIDE", "Another company"),
        User("UROBOT", "Robot", team, bot=True),
        User(BOT_USER, "Sayso", team, bot=True),
    ):
        state.add_user(user)
    for channel in (
        Channel("CSUPPORT", "support", [user for user in state.users if user != "UCHO"]),
        Channel("CGENERAL", "general", ["UANA", "UBEN", "UCHO", "UDEE"]),
        Channel("CPRIVATE", "leads", ["UANA", "UBEN"], private=True),
    ):
        state.channels[channel.id] = channel
    return state
