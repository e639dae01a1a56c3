---
# ansible-playbook -i INVENTORY deploy/site.yml; the settings are in roles/settings/defaults/main.yml.
# Only the play that changes nodes takes them in batches. A node that is refused, or fails its
# check, then does not hide the others.
- name: Work out what each node needs
  hosts: all
  become: true
  roles:
    - role: settings
    - role: plan
      tags: [always]

- name: Set nodes up for benchmarking
  # By itself, that group is in the order in which the nodes happened to answer.
  hosts: all:&wattmark_planned
  serial: "{{ wattmark_serial }}"
  become: true
  gather_facts: false
  roles:
    - role: settings
    - role: tools
      tags: [tools]
    - role: nvidia
      when: plan.kept is defined or plan.branch is defined
      tags: [nvidia]
    - role: rapl
      when: wattmark_rapl | bool
      tags: [rapl]
    - role: wattmark
      tags: [wattmark]
    - role: slurm_hooks
      when: wattmark_slurm_hooks | bool
      tags: [slurm_hooks]

- name: Check the nodes
  hosts: all
  become: true
  gather_facts: false
  roles:
    - role: settings
    - role: doctor
      tags: [doctor]
