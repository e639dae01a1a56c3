---
- name: Add the repository
  ansible.builtin.apt:
    deb: "{{ plan.repository }}"

# apt reads a pin only as it starts, so this cannot go in with the driver.
- name: Pin the branch
  ansible.builtin.apt:
    name: "{{ plan.branch }}"
    update_cache: true
