---
- name: Add NVIDIA's repository, held at the branch
  ansible.builtin.include_tasks: "{{ plan.family }}.yml"

- name: Install the driver
  ansible.builtin.import_role:
    name: tools
    tasks_from: install
  vars:
    packages: "{{ plan.driver }}"
    then: new driver

- name: Install NVRTC, cuBLASLt and the Container Toolkit
  ansible.builtin.import_role:
    name: tools
    tasks_from: install
  vars:
    packages: "{{ plan.libraries }}"

- name: Start the driver's services at boot
  ansible.builtin.systemd:
    name: "{{ item }}"
    enabled: true
  loop: "{{ plan.services.split() }}"

- name: Deal with a new driver before the check
  ansible.builtin.meta: flush_handlers
