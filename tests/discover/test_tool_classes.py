"""Tool classes of a project's own: which method is the tool, and what it is called."""

import pytest
from discovering import PERSONA, inventory_of, request_of

READ_FILE = '''
class ReadFileTool(Tool):
    def apply(self, path: str):
        """Reads one file."""
'''
NAMING_BASES = {
    "letter by letter": """
    @classmethod
    def get_name(cls):
        name = cls.__name__
        if name.endswith("Tool"):
            name = name[:-4]
        return "".join("_" + letter.lower() if letter.isupper() else letter for letter in name).lstrip("_")
""",
    "by a pattern": """
    @property
    def name(self):
        return re.sub(r"(?<!^)(?=[A-Z])", "_", type(self).__name__.removesuffix("Tool")).lower()
""",
    "as it is subclassed": """
    def __init_subclass__(cls):
        if "name" not in cls.__dict__:
            cls.name = re.sub("(.)([A-Z][a-z]+)", r"\\1_\\2", cls.__name__[:-4]).lower()
""",
}


def tools_in(scratch, code):
    return [(tool.name, tool.description.literal) for tool in inventory_of(scratch, {"app.py": code}).tools]


@pytest.mark.parametrize("way", NAMING_BASES)
def test_the_name_is_what_the_base_works_out(scratch, way):
    code = "import re\nclass Tool:" + NAMING_BASES[way] + READ_FILE
    assert tools_in(scratch, code) == [("read_file", "Reads one file.")]


def test_a_name_that_cannot_be_worked_out_stays_as_written(scratch):
    code = "from sdk import Tool\n" + READ_FILE
    assert tools_in(scratch, code) == [("ReadFileTool", "Reads one file.")]


def test_a_pattern_that_could_take_for_ever_is_not_run(scratch):
    base = 'import re\nclass Tool:\n    def get_name(self):\n        return re.sub(r"(\\w+)*!", "", "a" * 60)\n'
    assert tools_in(scratch, base + READ_FILE) == [("ReadFileTool", "Reads one file.")]


def test_the_one_public_method_is_the_tool(scratch):
    code = '''
        class NamedTool(BaseModel): ...

        class PaperSearch(NamedTool):
            settings: dict

            async def search_papers(self, query: str):
                """Searches the library."""

            @staticmethod
            def clean(query):
                """Strips the quotes."""

        class Editing(NamedTool):
            """Base class for tools that edit."""

            def backup(self):
                """Copies the file."""

        class Helper(NamedTool):
            def open(self):
                """Opens the index."""

            def close(self):
                """Closes the index."""
    '''
    (tool,) = inventory_of(scratch, {"app.py": code}).tools
    assert (tool.name, tool.description.literal) == ("search_papers", "Searches the library.")
    assert list(tool.input_schema["properties"]) == ["query"]


def test_a_class_that_its_callers_name_is_no_tool_by_itself(scratch):
    code = '''
        from pydantic import BaseModel
        class Tool(BaseModel):
            name: str

        class RemoteTool(Tool):
            """Hands the call to the browser."""
            def run(self): ...
    '''
    assert tools_in(scratch, code) == []


def test_a_converted_definition_is_listed_once(scratch):
    code = """
        from anthropic.types import ToolParam
        from mcp.types import Tool
        TOOLS = [Tool(name="read", description="Reads one file.", inputSchema={"type": "object"})]
        tools = [ToolParam(name=tool.name, description=tool.description, input_schema=tool.inputSchema)
                 for tool in TOOLS]
        client.messages.create(model="claude-sonnet-4-6", messages=[], tools=tools)
    """
    assert tools_in(scratch, code) == [("read", "Reads one file.")]


def test_text_that_a_pattern_rewrites_is_listed_but_not_counted_as_certain(scratch):
    code = f"""
        import re
        text = re.sub("<draft>.*</draft>", "", "{PERSONA}")
        client.messages.create(model="claude-sonnet-4-6", messages=[], system=text)
    """
    request = request_of(scratch, {"app.py": code})
    assert len(request.prompts) == 1
    assert [text.literal for text in request.system] == [""]


def test_a_converter_that_shows_only_names_adds_no_tools(scratch):
    code = """
        @Tool("read")
        def read(path: str):
            "Reads one file."

        tools = [{"name": tool.name, "description": tool.text, "input_schema": tool.schema()} for tool in [read]]
        client.messages.create(model="claude-sonnet-4-6", messages=[], tools=tools)
    """
    assert tools_in(scratch, code) == [("read", "Reads one file.")]


def test_a_subclass_of_a_framework_s_tool_makes_tools_too(scratch):
    code = """
        from langchain_core.tools import StructuredTool
        class Strict(StructuredTool): ...
        def read(path: str): ...
        reader = Strict.from_function(read, description="Reads one file.")
    """
    assert tools_in(scratch, code) == [("read", "Reads one file.")]
