- name: refund
  input: Within how many days are refunds paid?
  contains: "45"
- name: hours
  input: At what time does the shop close?
  pattern: "(18|6):30"
