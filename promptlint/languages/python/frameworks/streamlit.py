"""Streamlit, which runs the whole script again for each message."""

from promptlint.languages.python.framework import FormInput, PythonFramework

FRAMEWORK = PythonFramework(
    name="streamlit",
    kept_between_runs=("session_state",),
    rerunning_calls=("streamlit.chat_input",),
    stores=("session_state",),
    form_inputs={
        **dict.fromkeys(("streamlit.selectbox", "streamlit.radio"), FormInput(("index", 2), options=("options", 1))),
        **dict.fromkeys(
            ("streamlit.text_input", "streamlit.text_area", "streamlit.checkbox", "streamlit.toggle"),
            FormInput(("value", 1)),
        ),
    },
)
