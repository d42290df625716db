"""Forms: what a Request asks for, field by field, and how what a person typed becomes its Answer."""

from bot.forms.fields import LONGEST_IN_A_BOX, Field, Option, Typed
from bot.forms.form import Form, Mistakes, Undrawable
from bot.forms.sources import form_for, form_of

__all__ = ["LONGEST_IN_A_BOX", "Field", "Form", "Mistakes", "Option", "Typed", "Undrawable", "form_for", "form_of"]
