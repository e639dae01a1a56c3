#!/usr/bin/env bash
# hosts.sh ssh|slurm COUNT: makes hosts h1, h2, ... in network namespaces, on a bridge of their own.
#
# Everything is under the current folder, and goes when its processes are killed: the namespaces
# have no names, and each is held by a process whose PID is in NAME.pid. `./on NAME COMMAND` runs
# a command in one, and `sw` is the coordinator's. A host has its own /tmp/, home and view of the
# programs: under ssh it cannot see wattmark's folder. NAME.env holds its variables.
set -euo pipefail
kind=$1 count=$2 here=$PWD
programs=$(dirname "$(command -v wattmark)")

cat >on <<END
#!/bin/sh
name=\$1; shift
exec nsenter --target "\$(cat "$here/\$name.pid")" --net --uts --mount --wd="\$PWD" "\$@"
END
chmod +x on

make_host() {
  unshare --net --uts --mount sh -c "echo \$\$ >$1.pid.new; mv $1.pid.new $1.pid; exec sleep 3600" >/dev/null 2>&1 &
  until [[ -e $1.pid ]]; do sleep 0.01; done
  ./on "$1" hostname "$1"
  ./on "$1" ip link set lo up
  touch "$1.env"
}

make_host sw
./on sw sh -c 'ip link add br0 type bridge; ip addr add 10.77.0.254/24 dev br0; ip link set br0 up'
for i in $(seq "$count"); do
  make_host "h$i"
  mkdir -p "home/h$i" work
  ./on "h$i" mount --bind "home/h$i" work
  ./on sw sh -c "ip link add v$i type veth peer name eth0 netns $(cat "h$i.pid"); ip link set v$i master br0 up"
  ./on "h$i" sh -c "ip addr add 10.77.0.$i/24 dev eth0; ip link set eth0 up"
done

start_ssh() {
  ssh-keygen -q -t ed25519 -N '' -f id
  ssh-keygen -q -t ed25519 -N '' -f host-key
  echo '[nodes]' >inventory.ini
  for i in $(seq "$count"); do
    cat >"h$i.conf" <<END
ListenAddress 10.77.0.$i
HostKey $here/host-key
PidFile none
AuthorizedKeysFile $here/id.pub
UsePAM no
StrictModes no
ForceCommand set -a; . $here/h$i.env; cd $here/work; HOME=$here/work; eval "\$SSH_ORIGINAL_COMMAND"
END
    printf 'export %q\n' "ASAN_OPTIONS=${ASAN_OPTIONS:-}" "WATTMARK_SYSFS=$here/sys" >>"h$i.env"
    # Root's own start-up files would run before each command.
    ./on "h$i" sh -c "mount -t tmpfs none '$programs'; mount -t tmpfs none /run; mkdir /run/sshd
      mount --bind /dev/null ~root/.bashrc 2>/dev/null; /usr/sbin/sshd -f $here/h$i.conf -E $here/h$i.log"
    echo "10.77.0.$i $(cat host-key.pub)" >>known_hosts
    echo "h$i ansible_host=10.77.0.$i" >>inventory.ini
  done
  printf '%s\n' '[nodes:vars]' 'ansible_user=root' "ansible_ssh_private_key_file=$here/id" \
    "ansible_remote_tmp='~/of {{ inventory_hostname }}'" >>inventory.ini
  printf '%s\n' '[ssh_connection]' \
    "ssh_args = -F /dev/null -o 'UserKnownHostsFile $here/known_hosts'" >ansible.cfg
}

# With SLURM_CGROUPS=1, on a machine that has cgroup v1, Slurm accounts with cgroups as real clusters
# do. Each host's are below this process's own, and the file `cgroups` lists them for removal.
controllers=(cpuacct freezer memory)
start_slurmd_in_cgroups() {
  local controller group top=$here/work/sys/fs/cgroup
  local script="mkdir -p $top; mount -t tmpfs none $top;"
  for controller in "${controllers[@]}"; do
    group=/sys/fs/cgroup/$controller$(sed -n "s/^[0-9]*:$controller://p" /proc/self/cgroup)/wattmark-test-$$-$1
    mkdir "$group"
    echo "$group" >>cgroups
    echo "$BASHPID" >"$group/cgroup.procs"
    script+="mkdir $top/$controller; mount -t cgroup -o $controller none $top/$controller;"
  done
  ./on "$1" unshare --cgroup sh -ec "$script /usr/sbin/slurmd -N $1"
}

start_slurm() {
  local tracking=ProctrackType=proctrack/linuxproc has_cgroups=''
  if [[ -n ${SLURM_CGROUPS:-} && $(grep -cE '^[0-9]+:(cpuacct|freezer|memory):' /proc/self/cgroup) == 3 ]]; then
    has_cgroups=yes
    tracking=$'ProctrackType=proctrack/cgroup\nJobAcctGatherType=jobacct_gather/cgroup\nPrologFlags=Contain'
    printf '%s\n' CgroupPlugin=cgroup/v1 "CgroupMountpoint=$here/work/sys/fs/cgroup" >cgroup.conf
  fi
  chmod 755 .
  mkdir munge state
  /usr/sbin/mungekey -c -k munge/key
  /usr/sbin/munged --key-file "$here/munge/key" --socket "$here/munge/socket" --pid-file "$here/munge/pid" \
    --seed-file "$here/munge/seed" --log-file "$here/munge/log"
  ln -s /dev/null gpu0
  ln -s /dev/zero gpu1
  echo "Name=gpu Type=h100 File=$here/gpu[0-1] Flags=nvidia_gpu_env" >gres.conf
  cat >slurm.conf <<END
ClusterName=test
SlurmctldHost=sw(10.77.0.254)
SlurmUser=root
AuthInfo=socket=$here/munge/socket${SLURM_REQUEUE_DELAY:+,cred_expire=$SLURM_REQUEUE_DELAY}
StateSaveLocation=$here/state
SlurmdSpoolDir=$here/work/spool
SlurmctldPidFile=$here/slurmctld.pid
SlurmdPidFile=$here/work/slurmd.pid
SlurmctldLogFile=$here/slurmctld.log
SlurmdLogFile=$here/work/slurmd.log
$tracking
MailProg=/bin/true
SelectType=select/cons_tres
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
GresTypes=gpu
${MORE_SLURM_CONF:-}
NodeName=h[1-$count] NodeAddr=10.77.0.[1-$count] CPUs=2 RealMemory=1000 Gres=gpu:h100:2
PartitionName=test Nodes=ALL Default=YES State=UP MaxTime=40
END
  ./on sw /usr/sbin/slurmctld
  for i in $(seq "$count"); do
    if [[ -n $has_cgroups ]]; then (start_slurmd_in_cgroups "h$i"); else ./on "h$i" /usr/sbin/slurmd -N "h$i"; fi
  done
  for _ in $(seq 100); do
    [[ $(./on sw sinfo -h -o '%D %t') != "$count idle" ]] || return 0
    sleep 0.2
  done
  return 1
}

"start_$kind"
