---
# Installs the words of `packages`.
- name: Install with apt
  ansible.builtin.apt:
    name: "{{ packages.split() }}"
    install_recommends: false
    update_cache: true
  when: plan.family == 'apt'
  notify: "{{ then | default([]) }}"

- name: Install with dnf
  ansible.builtin.dnf:
    name: "{{ packages.split() }}"
  when: plan.family == 'dnf'
  notify: "{{ then | default([]) }}"
