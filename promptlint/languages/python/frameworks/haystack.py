"""Haystack. Only its messages are recognised."""

from promptlint.languages.python.framework import PythonFramework
from promptlint.recognize.framework import MessageCalls

FRAMEWORK = PythonFramework(name="haystack", message_calls=MessageCalls(system=("from_system",), user=("from_user",)))
