<?php

declare(strict_types=1);

use Illuminate\Database\Migrations\Migration;
use Illuminate\Database\Schema\Blueprint;
use Illuminate\Support\Facades\Schema;

return new class extends Migration
{
    public function up(): void
    {
        Schema::create('customers', function (Blueprint $table): void {
            $table->id();
            $table->string('name');
            $table->string('email')->unique();
            $table->string('password');
            $table->integer('points')->default(0);
            $table->rememberToken();
        });
        Schema::create('articles', function (Blueprint $table): void {
            $table->id();
            $table->string('slug')->unique();
            $table->string('name');
            $table->integer('cents');
            $table->integer('stock');
            $table->boolean('listed');
        });
        Schema::create('orders', function (Blueprint $table): void {
            $table->id();
            $table->foreignId('customer_id');
            $table->integer('total_cents');
            $table->timestamp('returned_at')->nullable();
            $table->timestamps();
        });
        Schema::create('lines', function (Blueprint $table): void {
            $table->id();
            $table->foreignId('order_id');
            $table->foreignId('article_id');
            $table->integer('count');
            $table->integer('unit_cents');
        });
        Schema::create('outbox', function (Blueprint $table): void {
            $table->id();
            $table->string('recipient');
            $table->text('body');
        });
        Schema::create('jobs', function (Blueprint $table): void {
            $table->id();
            $table->string('queue');
            $table->text('payload');
            $table->integer('attempts');
            $table->integer('reserved_at')->nullable();
            $table->integer('available_at');
            $table->integer('created_at');
        });
    }
};
