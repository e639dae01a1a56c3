---
- name: Install the benchmark tools and a container engine
  ansible.builtin.include_tasks: install.yml
  loop: ["{{ plan.first }}", "{{ plan.tools }}"]
  loop_control:
    loop_var: packages
