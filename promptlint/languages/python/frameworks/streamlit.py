"""Streamlit, which runs the whole script again for each message."""

from promptlint.languages.python.framework import PythonFramework

FRAMEWORK = PythonFramework(
    name="streamlit", kept_between_runs=("session_state",), rerunning_calls=("streamlit.chat_input",)
)
