---
- name: Reboot
  ansible.builtin.reboot:
  when: wattmark_reboot | bool
  listen: new driver

- name: Ask for a reboot
  ansible.builtin.debug:
    msg: The new driver needs a reboot.
  when: not wattmark_reboot | bool
  listen: new driver
