---
- name: Make the folders of Slurm's hooks
  ansible.builtin.file:
    path: /etc/slurm/{{ item }}.d
    state: directory
    mode: "0755"
  loop: [prolog, epilog]

- name: Install the hooks
  ansible.builtin.copy:
    src: "{{ role_path }}/../../slurm-hook.sh"
    dest: /etc/slurm/{{ item }}.d/60-wattmark
    mode: "0755"
  loop: [prolog, epilog]
