"""Amazon's Nova. Its cache is documented. Its vocabulary and layout are not, so its counts are estimates."""

from promptlint.providers.makers import openai
from promptlint.providers.provider import CachePolicy, ModelFacts, Provider

PROVIDER = Provider(
    name="nova",
    title="Amazon",
    brand="Nova",
    price_id="aws",
    default_model="amazon.nova-pro-v1:0",
    families={"nova": {(major, 0): ModelFacts("unknown", "gpt-4", 1024) for major in (1, 2)}},
    name_patterns=(
        ("nova", r"(?:[a-z-]+\.)?(?:amazon\.)?nova-(?P<major>\d)-(?:micro|lite|pro|premier)"),
        ("nova", r"(?:[a-z-]+\.)?(?:amazon\.)?nova-(?:micro|lite|pro|premier)(?:-v(?P<major>\d))?"),
    ),
    shapes=openai.PROVIDER.shapes,
    shares_apis=True,
    renderer=openai.PROVIDER.renderer,
    cache=CachePolicy(marker_names={"bedrock": "cachePoint", "litellm": "cache_control"}, max_markers=4),
)
