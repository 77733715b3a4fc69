# shellcheck shell=bash
# What the scripts here share: finding or installing programs, and private servers that end with the script.

cd "$(dirname "${BASH_SOURCE[0]}")/../.." || exit

say() { printf '==> %s\n' "$*" >&2; }
die() {
    printf 'error: %s\n' "$*" >&2
    exit 1
}
have() { command -v "$1" >/dev/null; }
is_root() { [[ $(id -u) == 0 ]]; }
random_secret() { od -An -N24 -tx1 /dev/urandom | tr -d ' \n'; }

# --- Programs

install_packages() {
    have apt-get || die "install these with your system's package manager, and put them on PATH: $*"
    say "Installing $*"
    if is_root; then
        bash deploy/local/install-packages "$@"
    else
        have sudo || die "there is no sudo; as root, run: $PWD/deploy/local/install-packages $*"
        sudo bash deploy/local/install-packages "$@"
    fi
}

find_postgres() {
    [[ -z ${PG_BIN:-} ]] || return 0
    local initdb
    initdb=$(printf '%s\n' /usr/lib/postgresql/*/bin/initdb | sort -V | tail -n 1)
    [[ -x $initdb ]] || initdb=$(command -v initdb) || return 1
    PG_BIN=$(dirname "$initdb")
}

find_rabbitmq() {
    [[ -z ${RABBITMQ_SERVER:-} ]] || return 0
    # Debian's script on PATH is a wrapper for the machine's own server.
    RABBITMQ_SERVER=/usr/lib/rabbitmq/bin/rabbitmq-server
    [[ -x $RABBITMQ_SERVER ]] || RABBITMQ_SERVER=$(command -v rabbitmq-server)
}

# Installs whatever is missing of the servers, the build's needs and the programs named.
set_up() {
    have cargo || die "Rust is not installed, or cargo is not on PATH; see https://rustup.rs"
    local missing=() program version
    find_postgres || missing+=(postgresql)
    find_rabbitmq || missing+=(rabbitmq-server)
    have cc || missing+=(build-essential)
    if have apt-get && [[ ! -e /etc/ssl/certs/ca-certificates.crt ]]; then missing+=(ca-certificates); fi
    for program; do
        have "$program" || missing+=("$program")
    done
    if ((${#missing[@]})); then
        install_packages "${missing[@]}"
        find_postgres || die "PostgreSQL's initdb was not found; set PG_BIN to its directory"
        find_rabbitmq || die "rabbitmq-server was not found; set RABBITMQ_SERVER to its path"
    fi
    [[ -x $PG_BIN/initdb ]] || die "PG_BIN must be the directory that holds initdb, and $PG_BIN is not"
    [[ -x $RABBITMQ_SERVER ]] || die "RABBITMQ_SERVER must be the path of rabbitmq-server, and $RABBITMQ_SERVER is not"
    version=$("$PG_BIN/postgres" --version | sed -E 's/[^0-9]*([0-9]+).*/\1/')
    ((version >= 15)) || die "PostgreSQL $version is too old; install 15 or later (https://www.postgresql.org/download/) and set PG_BIN"
    export PG_BIN RABBITMQ_SERVER
}

target_directory() {
    cargo metadata --no-deps --format-version 1 | sed -E 's/.*"target_directory":"([^"]*)".*/\1/'
}

# --- Processes

names=() pids=() stop_signals=()

# Makes the directory $scratch. It goes when the script ends, with every process that spawn started.
make_scratch() {
    trap clean_up EXIT
    trap 'exit 129' HUP
    trap 'exit 130' INT
    trap 'exit 143' TERM
    scratch=$(mktemp -d "${TMPDIR:-/tmp}/longshore.XXXXXX")
    chmod 711 "$scratch" # PostgreSQL may run as another user.
}

clean_up() {
    trap '' HUP INT TERM
    local i
    for ((i = ${#names[@]} - 1; i >= 0; i--)); do stop "${names[i]}"; done
    [[ -z ${scratch:-} ]] || rm -rf "$scratch"
}

# spawn NAME STOP_SIGNAL COMMAND...: logs to $scratch/NAME.log.
spawn() {
    local name=$1 signal=$2
    shift 2
    set -m # A process group of its own: Ctrl-C passes it by, and one signal reaches all its children.
    (cd "$scratch" && exec "$@") </dev/null >>"$scratch/$name.log" 2>&1 &
    names+=("$name") pids+=($!) stop_signals+=("$signal")
    set +m
}

# stop NAME: ends what spawn started under that name, and forgets it.
stop() {
    local i
    for i in "${!names[@]}"; do
        [[ ${names[i]} == "$1" ]] || continue
        kill -s "${stop_signals[i]}" -- "-${pids[i]}" || true
        wait "${pids[i]}" || true
        unset 'names[i]' 'pids[i]' 'stop_signals[i]'
    done 2>/dev/null
    names=("${names[@]}") pids=("${pids[@]}") stop_signals=("${stop_signals[@]}")
}

die_with_log() {
    tail -n 30 "$scratch/$1.log" >&2
    die "$1 $2; the end of its log is above"
}

check_processes() {
    local i
    for i in "${!pids[@]}"; do
        kill -0 "${pids[i]}" 2>/dev/null || die_with_log "${names[i]}" "has stopped"
    done
}

# await NAME COMMAND...: until the command succeeds.
await() {
    local name=$1 deadline=$((SECONDS + 120))
    shift
    until "$@" &>/dev/null; do
        check_processes
        ((SECONDS < deadline)) || die_with_log "$name" "was not ready within two minutes"
        sleep 0.1
    done
}

stay_up() {
    while sleep 1; do check_processes; done
}

# Prints that many free ports. They lie below the range that outgoing connections draw from.
free_ports() {
    perl -MIO::Socket::INET -e '
        for (1 .. 1000) {
            push @held, IO::Socket::INET->new(LocalAddr => "127.0.0.1", LocalPort => 20000 + int rand 12000, Listen => 1) // ();
            if (@held == $ARGV[0]) { print join(" ", map { $_->sockport } @held), "\n"; exit }
        }
        die "error: there is no free port on 127.0.0.1\n"' "$1"
}

is_listening() { (: <>"/dev/tcp/127.0.0.1/$1"); }

# write_env VARIABLE...: saves them in $scratch/env, for another shell to source.
write_env() {
    local name
    (
        umask 077
        for name; do printf 'export %s=%q\n' "$name" "${!name}"; done >"$scratch/env"
    )
}

# --- Servers

certificates=

# PostgreSQL and PgBouncer refuse to run as root.
unprivileged=(env)
if is_root; then unprivileged=(setpriv --reuid "$(id -u nobody)" --regid "$(id -g nobody)" --clear-groups); fi
hand_over() { if is_root; then chown -R nobody "$1"; fi; }

create_postgres() {
    local home=$scratch/postgres locale=C.UTF-8
    [[ $(uname) == Linux ]] || locale=en_US.UTF-8
    mkdir -m 700 "$home"
    echo "$server_password" >"$home/password"
    hand_over "$home"
    (cd "$home" && "${unprivileged[@]}" "$PG_BIN/initdb" --pgdata data --username postgres --auth password \
        --pwfile password --encoding UTF8 --locale "$locale" --no-sync) &>"$scratch/initdb.log" ||
        die_with_log initdb failed
}

# spawn_postgres NAME DIRECTORY PORT
spawn_postgres() {
    spawn "$1" QUIT "${unprivileged[@]}" "$PG_BIN/postgres" -D "$2" -p "$3" \
        -c listen_addresses=127.0.0.1 -c unix_socket_directories= -c max_wal_size=4GB "${postgres_options[@]}"
    await "$1" "$PG_BIN/pg_isready" --host 127.0.0.1 --port "$3" --username postgres
}

start_postgres() { spawn_postgres postgres "$scratch/postgres/data" "$postgres_port"; }

# create_rabbitmq DISTRIBUTION_PORT EPMD_PORT: sets $as_rabbitmq, which runs a command in the node's environment.
create_rabbitmq() {
    local home=$scratch/rabbitmq path
    path=$(dirname "$RABBITMQ_SERVER"):$PATH # Another build may bring its own Erlang.
    mkdir -m 700 "$home"
    printf '%s\n' "listeners.tcp.default = 127.0.0.1:$amqp_port" "default_user = longshore" \
        "default_pass = $server_password" >"$home/rabbitmq.conf"
    echo '[].' >"$home/plugins"
    touch "$home/rabbitmq-env.conf"
    spawn epmd KILL env PATH="$path" epmd -address 127.0.0.1 -port "$2"
    await epmd is_listening "$2"
    as_rabbitmq=(env -i PATH="$path" HOME="$home" LANG=C.UTF-8
        ERL_EPMD_ADDRESS=127.0.0.1 ERL_EPMD_PORT="$2" RABBITMQ_DIST_PORT="$1"
        RABBITMQ_NODENAME="longshore$amqp_port@localhost"
        RABBITMQ_CONF_ENV_FILE="$home/rabbitmq-env.conf" RABBITMQ_CONFIG_FILE="$home/rabbitmq.conf"
        RABBITMQ_ADVANCED_CONFIG_FILE="$home/advanced.config" RABBITMQ_ENABLED_PLUGINS_FILE="$home/plugins"
        RABBITMQ_MNESIA_BASE="$home/data" RABBITMQ_LOG_BASE="$home/log" RABBITMQ_LOGS=-
        RABBITMQ_CTL_ERL_ARGS='-kernel inet_dist_use_interface {127,0,0,1}'
        RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS='-kernel inet_dist_use_interface {127,0,0,1} +sbwt none +sbwtdcpu none +sbwtdio none')
}

spawn_rabbitmq() { spawn rabbitmq KILL "${as_rabbitmq[@]}" "$RABBITMQ_SERVER"; }
await_rabbitmq() { await rabbitmq is_listening "$amqp_port"; }

# add_rabbitmq_node NAME: starts a node that joins the first in a cluster, and sets $node_url.
add_rabbitmq_node() {
    local home=$scratch/$1 ports port distribution
    ports=$(free_ports 2)
    read -r port distribution <<<"$ports"
    mkdir -m 700 "$home"
    printf '%s\n' "listeners.tcp.default = 127.0.0.1:$port" "cluster_formation.peer_discovery_backend = classic_config" \
        "cluster_formation.classic_config.nodes.1 = longshore$amqp_port@localhost" \
        "cluster_formation.classic_config.nodes.2 = longshore$port@localhost" >"$home/rabbitmq.conf"
    spawn "$1" KILL "${as_rabbitmq[@]}" RABBITMQ_NODENAME="longshore$port@localhost" RABBITMQ_DIST_PORT="$distribution" \
        RABBITMQ_CONFIG_FILE="$home/rabbitmq.conf" RABBITMQ_MNESIA_BASE="$home/data" "$RABBITMQ_SERVER"
    await "$1" is_listening "$port"
    # shellcheck disable=SC2034 # For the caller.
    node_url=amqp://longshore:$server_password@127.0.0.1:$port/%2f
}

# offer_tls AMQPS_PORT: has both servers use server.pem and server.key from $certificates, and sets $amqps_url.
offer_tls() {
    local home=$scratch/tls
    mkdir -m 700 "$home"
    install -m 600 "$certificates"/server.{pem,key} "$home"
    hand_over "$home"
    postgres_options+=(-c ssl=on -c ssl_cert_file="$home/server.pem" -c ssl_key_file="$home/server.key")
    printf '%s\n' "listeners.ssl.default = 127.0.0.1:$1" "ssl_options.certfile = $home/server.pem" \
        "ssl_options.keyfile = $home/server.key" "ssl_options.verify = verify_none" >>"$scratch/rabbitmq/rabbitmq.conf"
    # shellcheck disable=SC2034 # For the caller.
    amqps_url=amqps://longshore:$server_password@127.0.0.1:$1/%2f
}

# start_servers [POSTGRES_OPTION...]: sets $database_url and $amqp_url.
start_servers() {
    local ports distribution epmd amqps_port
    say "Starting private PostgreSQL and RabbitMQ servers in $scratch"
    ports=$(free_ports 5)
    read -r postgres_port amqp_port distribution epmd amqps_port <<<"$ports"
    server_password=$(random_secret) postgres_options=("$@")
    create_rabbitmq "$distribution" "$epmd"
    [[ -z $certificates ]] || offer_tls "$amqps_port"
    spawn_rabbitmq
    create_postgres
    start_postgres
    await_rabbitmq
    [[ -z $certificates ]] || await rabbitmq is_listening "$amqps_port"
    database_url=postgresql://postgres:$server_password@127.0.0.1:$postgres_port/postgres
    amqp_url=amqp://longshore:$server_password@127.0.0.1:$amqp_port/%2f
}

start_test_servers() {
    # A zone far from UTC shows up any code that leans on the server's.
    start_servers -c timezone=Pacific/Chatham -c fsync=off -c max_connections=400
    export LONGSHORE_TEST_DATABASE_URL=$database_url LONGSHORE_TEST_AMQP_URL=$amqp_url
}
