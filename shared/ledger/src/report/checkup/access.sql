select json_build_object(
    'owner', pg_get_userbyid(o.id),
    'has_tables', m.oid is not null,
    'may_migrate', case when n.oid is null then has_database_privilege(current_database(), 'CREATE')
                        else has_schema_privilege(n.oid, 'CREATE') and pg_has_role(o.id, 'USAGE') end,
    'lacks_usage', coalesce(not has_schema_privilege(n.oid, 'USAGE'), false),
    'closed_tables', array(
        select distinct c.relname from pg_class c, unnest('{SELECT, INSERT, UPDATE, DELETE}'::text[]) privilege
        where c.relnamespace = n.oid and c.relkind in ('r', 'p') and (c.oid <> m.oid or privilege = 'SELECT')
          and not has_table_privilege(c.oid, privilege)
        order by 1
    ),
    'lacks_execute', exists (
        select from pg_proc p where p.pronamespace = n.oid and not has_function_privilege(p.oid, 'EXECUTE')
    ),
    'gets_new_tables', n.oid is null or pg_has_role(o.id, 'USAGE') or (
        select count(distinct a.privilege_type) = 4 from pg_default_acl d, aclexplode(d.defaclacl) a
        where d.defaclrole = o.id and d.defaclnamespace in (0, n.oid) and d.defaclobjtype = 'r'
          and a.privilege_type in ('SELECT', 'INSERT', 'UPDATE', 'DELETE')
          and case when a.grantee = 0 then true else pg_has_role(a.grantee, 'USAGE') end
    )
)
from (select) always
left join pg_namespace n on n.nspname = 'longshore'
left join pg_class m on m.relnamespace = n.oid and m.relname = 'migrations'
-- Whoever made the tables makes the next ones, and need not own the schema.
cross join lateral (select coalesce(m.relowner, n.nspowner) as id) o
