---
# ansible-playbook -i INVENTORY deploy/site.yml; the settings are in roles/plan/defaults/main.yml.
- name: Set nodes up for benchmarking
  hosts: all
  become: true
  roles:
    - role: plan
      tags: [always]
    - role: tools
      tags: [tools]
    - role: nvidia
      when: plan.driver is defined
      tags: [nvidia]
    - role: rapl
      when: wattmark_rapl | bool
      tags: [rapl]
    - role: wattmark
      tags: [wattmark]
    - role: doctor
      tags: [doctor]
