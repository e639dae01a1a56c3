---
- name: Make the group
  ansible.builtin.group:
    name: energy
    system: true

- name: Make udev's folder
  ansible.builtin.file:
    path: /etc/udev/rules.d
    state: directory
    mode: "0755"

- name: Open the counters at each boot
  ansible.builtin.copy:
    src: "{{ role_path }}/../../rapl.rules"
    dest: /etc/udev/rules.d/60-wattmark-rapl.rules
    mode: "0644"

- name: Find the counters
  ansible.builtin.find:
    paths: /sys/devices/virtual/powercap
    patterns: energy_uj
    recurse: true
  register: rapl_counters

- name: Open them now
  ansible.builtin.file:
    path: "{{ item }}"
    group: energy
    mode: "0440"
  loop: "{{ rapl_counters.files | map(attribute='path') | list }}"
