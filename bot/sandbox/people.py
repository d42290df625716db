"""Example data: the made-up people and channels that every sandbox starts with."""

from bot.sandbox.state import BOT_USER, Channel, State, User

TEAM = "TSANDBOX"


def example_workspace() -> State:
    state = State(TEAM)
    for user in (
        User("UANA", "Ana", TEAM, "Support"),
        User("UBEN", "Ben", TEAM, "Finance"),
        User("UCHO", "Cho", TEAM, "Finance"),
        User("UDEE", "Dee", TEAM, "Admin", admin=True),
        User("UGUEST", "Gus", TEAM, "Guest", guest=True),
        User("UOUTSIDE", "Oli", "TOUTSIDE", "Another company"),
        User("UROBOT", "Robot", TEAM, bot=True),
        User(BOT_USER, "Sayso", TEAM, bot=True),
    ):
        state.add_user(user)
    for channel in (
        Channel("CSUPPORT", "support", [user for user in state.users if user != "UCHO"]),
        Channel("CGENERAL", "general", ["UANA", "UBEN", "UCHO", "UDEE"]),
        Channel("CPRIVATE", "leads", ["UANA", "UBEN"], private=True),
    ):
        state.channels[channel.id] = channel
    return state
