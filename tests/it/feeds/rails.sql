-- As a migration of Active Record 6.1 runs it.
CREATE TABLE "teams" ("id" bigserial primary key, "name" character varying NOT NULL, "discarded_at" timestamp, "created_at" timestamp(6) NOT NULL, "updated_at" timestamp(6) NOT NULL);
CREATE UNIQUE INDEX "index_teams_on_name" ON "teams" ("name");
CREATE TABLE "users" ("id" bigserial primary key, "email" character varying NOT NULL, "name" character varying, "role" integer DEFAULT 0 NOT NULL, "skills" character varying[] DEFAULT '{}', "team_id" bigint, "manager_id" bigint, "lock_version" integer DEFAULT 0 NOT NULL, "discarded_at" timestamp, "created_at" timestamp(6) NOT NULL, "updated_at" timestamp(6) NOT NULL, CONSTRAINT "fk_rails_b2bbf87303" FOREIGN KEY ("team_id") REFERENCES "teams" ("id") , CONSTRAINT "fk_rails_cc166f32f0" FOREIGN KEY ("manager_id") REFERENCES "users" ("id") );
CREATE INDEX "index_users_on_team_id" ON "users" ("team_id");
CREATE INDEX "index_users_on_manager_id" ON "users" ("manager_id");
CREATE INDEX "index_users_on_discarded_at" ON "users" ("discarded_at");
CREATE UNIQUE INDEX "index_users_on_lower_email" ON "users" (lower(email));
