---
- name: Add the repository
  ansible.builtin.get_url:
    url: "{{ plan.repository }}"
    dest: /etc/yum.repos.d/{{ plan.repository | basename }}
    mode: "0644"

# The dnf module cannot enable a stream without installing it.
- name: Enable the branch  # noqa: command-instead-of-module
  ansible.builtin.command:
    argv: [dnf, module, enable, -y, "{{ plan.branch }}"]
  environment:
    LC_ALL: C
  register: nvidia_stream
  changed_when: "'Nothing to do' not in nvidia_stream.stdout"
