- name: order
  input: Find order 1042.
  tool: find_order
- name: weather
  input: Get the weather in Oslo.
  tool: get_weather
