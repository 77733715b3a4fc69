-- It reads nothing that an older server lacks, so that one can be told that it is too old.
select json_build_object(
    'major_version', current_setting('server_version_num')::int / 10000,
    'login', r.rolname,
    'database', d.datname,
    'is_replica', pg_is_in_recovery(),
    'is_read_only', current_setting('default_transaction_read_only')::bool,
    'commits_early', current_setting('synchronous_commit') = 'off',
    'sees_replicas', pg_has_role('pg_read_all_stats', 'USAGE'),
    'unsafe_settings', array(
        select json_build_object('name', name, 'is_on_command_line', source = 'command line')
        from pg_settings where name in ('fsync', 'full_page_writes') and setting = 'off' order by name
    ),
    'search_path', current_schemas(false),
    'connections', json_build_object(
        'most', current_setting('max_connections')::int,
        'reserved', current_setting('superuser_reserved_connections')::int
                    + coalesce(current_setting('reserved_connections', true)::int, 0),
        'others', (select count(*) from pg_stat_activity
                   where datid is not null and usesysid is not null and application_name not like 'longshore %'),
        'login_limit', case when not r.rolsuper and r.rolconnlimit >= 0 then r.rolconnlimit end,
        'database_limit', case when not r.rolsuper and d.datconnlimit >= 0 then d.datconnlimit end
    ),
    'publications', array(
        select json_build_object(
            'name', p.pubname,
            'reach', case when p.puballtables then 'all_tables'
                          when exists (select from pg_publication_rel m join pg_class c on c.oid = m.prrelid
                                       where m.prpubid = p.oid and c.relname = 'staging'
                                         and c.relnamespace = to_regnamespace('longshore')) then 'table'
                          else 'schema' end,
            'operations', concat_ws(', ', case when p.pubinsert then 'insert' end, case when p.pubupdate then 'update' end,
                                    case when p.pubdelete then 'delete' end, case when p.pubtruncate then 'truncate' end),
            'via_root', coalesce((to_jsonb(p) ->> 'pubviaroot')::bool, false)
        )
        from pg_publication p
        where p.puballtables or p.pubname in (
            select pubname from pg_publication_tables where schemaname = 'longshore' and tablename = 'staging'
        )
        order by p.pubname
    ),
    'user_schemas', array(
        select nspname from pg_namespace
        where nspname not in ('longshore', 'information_schema') and nspname !~ '^pg_' order by nspname
    )
)
from pg_roles r, pg_database d where r.rolname = session_user and d.datname = current_database()
