---
- name: Check that there is a tarball
  ansible.builtin.assert:
    that: wattmark_package is file
    fail_msg: There is no tarball. Run scripts/package, or set wattmark_package.
    quiet: true

- name: Work out what the node needs
  ansible.builtin.script: "{{ (role_path ~ '/../../plan.sh') | quote }}"
  environment:
    SETUP_DRIVER: "{{ wattmark_driver }}"
    SETUP_ENGINE: "{{ wattmark_engine }}"
  register: plan_lines
  check_mode: false
  changed_when: false

- name: Keep the plan
  ansible.builtin.set_fact:
    plan: "{{ plan_lines.stdout | from_yaml }}"

- name: Show the plan
  ansible.builtin.debug:
    var: plan
