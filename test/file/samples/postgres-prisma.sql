-- CreateEnum
CREATE TYPE "Role" AS ENUM ('USER', 'GUEST');

-- AlterTable
ALTER TABLE "users" ADD COLUMN     "role" "Role" NOT NULL DEFAULT 'USER';

-- AlterEnum
BEGIN;
CREATE TYPE "Role_new" AS ENUM ('USER');
ALTER TABLE "users" ALTER COLUMN "role" DROP DEFAULT;
ALTER TABLE "users" ALTER COLUMN "role" TYPE "Role_new" USING ("role"::text::"Role_new");
ALTER TYPE "Role" RENAME TO "Role_old";
ALTER TYPE "Role_new" RENAME TO "Role";
DROP TYPE "Role_old";
COMMIT;

-- AlterEnum
ALTER TYPE "Role" ADD VALUE 'ADMIN';
UPDATE "users" SET "role" = 'ADMIN' WHERE "id" = 1;

-- CreateIndex
CREATE UNIQUE INDEX "users_email_key" ON "users"("email");
